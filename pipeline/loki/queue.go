package loki

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
)

// admit queues those entries of one kind that Loki does not have.
func (p *pusher) admit(ctx context.Context, items []item) {
	if len(items) == 0 {
		return
	}
	slices.SortStableFunc(items, byTime)
	p.newest = timing.Later(p.newest, items[len(items)-1].Time)
	missing := p.repeats.drop(ctx, items)
	known := int64(len(items) - len(missing))
	p.stats.update(func(s *Stats) { s.Known, s.Queued = s.Known+known, s.Queued-known })
	p.route(missing, 0)
}

// route puts each item in the lowest layer, from this one up, that may take it.
func (p *pusher) route(items []item, layer int) {
	var unsorted []stream
	for _, i := range items {
		s := i.stream()
		for s.layer = layer; s.layer < layers-1 && i.Time.Before(p.floors[s]); {
			s.layer++
		}
		queue := p.waiting[s]
		if len(queue) > 0 && i.Time.Before(queue[len(queue)-1].Time) {
			unsorted = append(unsorted, s)
		}
		p.waiting[s] = append(queue, i)
	}
	for _, s := range unsorted {
		slices.SortStableFunc(p.waiting[s], byTime)
	}
}

// next picks the stream that may be served first, and among those the one with the oldest entry.
func (p *pusher) next(all bool) (next stream, due time.Time, ok bool) {
	now := time.Now()
	var oldest time.Time
	for s, queue := range p.waiting {
		if !all && p.waitsForFlush(s) {
			continue
		}
		at, doubtful := p.doubt(s)
		if !doubtful && p.config.StreamRate > 0 {
			_, size := p.request(s)
			at = p.paces[s].allows(size, p.config.StreamRate)
		}
		if at.Before(now) {
			at = now
		}
		if !ok || cmp.Or(at.Compare(due), queue[0].Time.Compare(oldest), cmp.Compare(s.event, next.event)) < 0 {
			next, due, oldest, ok = s, at, queue[0].Time, true
		}
	}
	return next, due, ok
}

// maxWaiting is how many entries of a rare kind may wait for a Flush.
const maxWaiting = 2000

// waitsForFlush reports whether a stream waits for a Flush. Sent in one go, rare
// entries make one long chunk, which Loki shows at once.
func (p *pusher) waitsForFlush(s stream) bool {
	queue := p.waiting[s]
	return !busy(s.event) && len(queue) < maxWaiting && !p.config.expired(queue[0].Time.Add(-time.Hour))
}

// doubt reports whether a stream's entries may be repeats that Loki does not
// show yet. In layer 0 it would fold them; in another they would stand twice.
func (p *pusher) doubt(s stream) (askAt time.Time, doubtful bool) {
	if s.layer == 0 {
		return askAt, false
	}
	return p.repeats.doubt(p.waiting[s][0].Time)
}

// askAgain checks all that waits against Loki once more.
func (p *pusher) askAgain(ctx context.Context) {
	batch := map[string][]item{}
	for s, queue := range p.waiting {
		batch[s.event] = append(batch[s.event], queue...)
	}
	clear(p.waiting)
	p.repeats.forget()
	for _, items := range batch {
		p.admit(ctx, items)
	}
}

// request gives the entries of a stream's next request, and their size.
func (p *pusher) request(s stream) (items []item, size int) {
	items = p.waiting[s]
	items = items[:together(items)]
	for n := range items {
		if n > 0 && size+items[n].size() > p.requestSize {
			return items[:n], size
		}
		size += items[n].size()
	}
	return items, size
}
