package loki

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// admit queues those entries of one kind that Loki does not have.
func (c *courier) admit(ctx context.Context, items []item) {
	if len(items) == 0 {
		return
	}
	slices.SortStableFunc(items, byTime)
	if last := items[len(items)-1].Time; last.After(c.newest) {
		c.newest = last
	}
	missing := c.repeats.drop(ctx, items)
	known := int64(len(items) - len(missing))
	c.stats.update(func(s *Stats) { s.Known, s.Queued = s.Known+known, s.Queued-known })
	c.route(missing, 0)
}

// route puts each item in the lowest layer, from this one up, that may take it.
func (c *courier) route(items []item, layer int) {
	var unsorted []stream
	for _, i := range items {
		s := i.stream()
		for s.layer = layer; s.layer < layers-1 && i.Time.Before(c.floors[s]); {
			s.layer++
		}
		queue := c.waiting[s]
		if len(queue) > 0 && i.Time.Before(queue[len(queue)-1].Time) {
			unsorted = append(unsorted, s)
		}
		c.waiting[s] = append(queue, i)
	}
	for _, s := range unsorted {
		slices.SortStableFunc(c.waiting[s], byTime)
	}
}

// next picks the stream that may be served first, and among those the one with the oldest entry.
func (c *courier) next(all bool) (next stream, due time.Time, ok bool) {
	now := time.Now()
	var oldest time.Time
	for s, queue := range c.waiting {
		if !all && c.keepsBack(s) {
			continue
		}
		at, doubtful := c.doubt(s)
		if !doubtful && c.config.StreamRate > 0 {
			_, size := c.request(s)
			at = c.paces[s].allows(size, c.config.StreamRate)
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

// maxKept is how many entries of a rare kind may wait for a Flush.
const maxKept = 2000

// keepsBack reports whether a stream waits for a Flush. Sent in one go, rare
// entries make one long chunk, which Loki shows at once.
func (c *courier) keepsBack(s stream) bool {
	queue := c.waiting[s]
	return !busy(s.event) && len(queue) < maxKept && !c.config.expired(queue[0].Time.Add(-time.Hour))
}

// doubt reports whether a stream's entries may be repeats that Loki does not
// show yet. In layer 0 it would fold them; in another they would stand twice.
func (c *courier) doubt(s stream) (askAt time.Time, doubtful bool) {
	if s.layer == 0 {
		return askAt, false
	}
	return c.repeats.doubt(c.waiting[s][0].Time)
}

// askAgain checks all that waits against Loki once more.
func (c *courier) askAgain(ctx context.Context) {
	batch := map[string][]item{}
	for s, queue := range c.waiting {
		batch[s.event] = append(batch[s.event], queue...)
	}
	clear(c.waiting)
	c.repeats.forget()
	for _, items := range batch {
		c.admit(ctx, items)
	}
}

// request gives the entries of a stream's next request, and their size.
func (c *courier) request(s stream) (items []item, size int) {
	items = c.waiting[s]
	items = items[:together(items)]
	for n := range items {
		if n > 0 && size+items[n].size() > c.requestSize {
			return items[:n], size
		}
		size += items[n].size()
	}
	return items, size
}
