package loki

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
)

// quietThrottle is how long 429s may last before they count as a failure.
const quietThrottle = 5 * time.Second

// pusher sorts entries into streams and pushes them, one request at a time.
type pusher struct {
	config  *Config
	client  *client
	repeats repeats
	stats   counters
	// firstStart is set while a service reads the history that it found at its first start.
	firstStart atomic.Bool

	// waiting has each stream's entries in time order.
	waiting map[stream][]item
	// floors has the times before which Loki has said that a stream takes nothing.
	floors      map[stream]time.Time
	paces       map[stream]pace
	requestSize int
	newest      time.Time
}

func newPusher(config *Config, client *client) *pusher {
	p := &pusher{
		config: config, client: client, requestSize: config.Client.BatchSize,
		waiting: map[stream][]item{}, floors: map[stream]time.Time{}, paces: map[stream]pace{},
	}
	now := time.Now()
	p.repeats = repeats{client: client, started: now, askedAt: now, empty: map[string]span{}}
	p.firstStart.Store(config.Follow)
	if config.StreamRate > 0 {
		p.requestSize = min(p.requestSize, config.StreamRate/rateParts)
	}
	return p
}

// deliver empties a batch, which is by kind, and pushes what waits: all of it, or all but a few rare entries.
func (p *pusher) deliver(ctx context.Context, batch map[string][]item, all bool) error {
	for event, items := range batch {
		p.stats.update(func(s *Stats) { s.Queued += int64(len(items)) })
		p.admit(ctx, items)
		clear(items)
		batch[event] = items[:0]
	}
	retry, maxTries := p.config.backoff(ctx, 0), p.config.Client.BackoffConfig.MaxRetries
	var failingSince time.Time
	for {
		s, due, ok := p.next(all)
		if !ok {
			p.stats.update(func(s *Stats) { s.Reached, s.Failing, s.AwaitingFlush = p.newest, false, false })
			return nil
		}
		_, doubtful := p.doubt(s)
		p.stats.update(func(s *Stats) { s.AwaitingFlush = doubtful })
		if err := timing.Sleep(ctx, time.Until(due)); err != nil {
			return err
		}
		if doubtful {
			p.askAgain(ctx)
			continue
		}

		items, size := p.request(s)
		began := time.Now()
		a := p.client.push(ctx, s, items)
		if a.tooLarge && len(items) > 1 {
			p.requestSize = size / 2
			continue
		}
		if a = p.settle(s, items, size, a); a.err == nil {
			if a.behind == 0 {
				retry.Reset()
				failingSince = time.Time{}
			}
			continue
		}

		failingSince = cmp.Or(failingSince, began)
		err := fmt.Errorf("cannot push to Loki at %s://%s: %w", p.client.url.Scheme, p.client.url.Host, a.err)
		spent := time.Since(failingSince) > p.config.RetryFor || maxTries > 0 && retry.NumRetries()+1 >= maxTries
		if ctx.Err() != nil || !p.config.Follow && (spent || !a.temporary) {
			return err
		}
		failing := !a.throttled || time.Since(failingSince) > quietThrottle
		p.stats.update(func(s *Stats) { s.Retried, s.Failing = s.Retried+int64(len(items)), s.Failing || failing })
		if failing {
			p.report(err)
		}
		retry.Wait()
	}
}

// settle acts on the answer to a stream's first items. It gives the answer
// back, with an error if they have to be tried again.
func (p *pusher) settle(s stream, items []item, size int, a answer) answer {
	if a.err != nil {
		return a
	}
	p.paces[s] = p.paces[s].with(size)
	if a.refused[tooNew] > 0 && p.config.Follow {
		return answer{err: errors.New("it takes the entries to be from the future; check its clock and this host's")}
	}

	behind, answered, rest := items[:a.behind], items[a.behind:], p.waiting[s][len(items):]
	if a.unclear {
		answered, rest = nil, p.waiting[s][a.behind:]
	}
	p.count(answered, a.refused, s.layer)
	clear(answered) // the rest of the queue would keep their lines in memory
	if p.waiting[s] = rest; len(rest) == 0 {
		delete(p.waiting, s)
	}
	if a.behind == 0 {
		return a
	}

	delete(p.waiting, s)
	if s.layer == layers-1 {
		// Loki forgets a stream once it has flushed it, so a lower layer will come free.
		maps.DeleteFunc(p.floors, func(other stream, _ time.Time) bool { return other.event == s.event && other.lane == s.lane })
		p.route(slices.Concat(behind, rest), 0)
		return answer{err: errors.New("the entries are too far behind every stream that quotalog may open; Loki frees those after 30 idle minutes"), temporary: true}
	}
	p.floors[s] = a.floor
	p.route(behind, s.layer+1)
	p.route(rest, s.layer)
	return a
}
