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
)

// quietThrottle is how long 429s may last before they count as a failure.
const quietThrottle = 5 * time.Second

// courier sorts entries into streams and pushes them, one request at a time.
type courier struct {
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

func newCourier(config *Config, client *client) *courier {
	c := &courier{
		config: config, client: client, requestSize: config.Client.BatchSize,
		waiting: map[stream][]item{}, floors: map[stream]time.Time{}, paces: map[stream]pace{},
	}
	now := time.Now()
	c.repeats = repeats{client: client, started: now, askedAt: now, empty: map[string]span{}}
	c.firstStart.Store(config.Follow)
	if config.StreamRate > 0 {
		c.requestSize = min(c.requestSize, config.StreamRate/rateParts)
	}
	return c
}

// deliver empties a batch, which is by kind, and pushes what waits: all of it, or all but a few rare entries.
func (c *courier) deliver(ctx context.Context, batch map[string][]item, all bool) error {
	for event, items := range batch {
		c.stats.update(func(s *Stats) { s.Queued += int64(len(items)) })
		c.admit(ctx, items)
		clear(items)
		batch[event] = items[:0]
	}
	retry, maxTries := c.config.backoff(ctx, 0), c.config.Client.BackoffConfig.MaxRetries
	var failingSince time.Time
	for {
		s, due, ok := c.next(all)
		if !ok {
			c.stats.update(func(s *Stats) { s.Reached, s.Failing, s.AwaitingFlush = c.newest, false, false })
			return nil
		}
		_, doubtful := c.doubt(s)
		c.stats.update(func(s *Stats) { s.AwaitingFlush = doubtful })
		if err := sleep(ctx, time.Until(due)); err != nil {
			return err
		}
		if doubtful {
			c.askAgain(ctx)
			continue
		}

		items, size := c.request(s)
		began := time.Now()
		a := c.client.push(ctx, s, items)
		if a.tooLarge && len(items) > 1 {
			c.requestSize = size / 2
			continue
		}
		if a = c.settle(s, items, size, a); a.err == nil {
			if a.behind == 0 {
				retry.Reset()
				failingSince = time.Time{}
			}
			continue
		}

		failingSince = cmp.Or(failingSince, began)
		err := fmt.Errorf("cannot push to Loki at %s://%s: %w", c.client.url.Scheme, c.client.url.Host, a.err)
		spent := time.Since(failingSince) > c.config.RetryFor || maxTries > 0 && retry.NumRetries()+1 >= maxTries
		if ctx.Err() != nil || !c.config.Follow && (spent || !a.passing) {
			return err
		}
		failing := !a.throttled || time.Since(failingSince) > quietThrottle
		c.stats.update(func(s *Stats) { s.Retried, s.Failing = s.Retried+int64(len(items)), s.Failing || failing })
		if failing {
			c.report(err)
		}
		retry.Wait()
	}
}

// settle acts on the answer to a stream's first items. It gives the answer
// back, with an error if they have to be tried again.
func (c *courier) settle(s stream, items []item, size int, a answer) answer {
	if a.err != nil {
		return a
	}
	c.paces[s] = c.paces[s].with(size)
	if a.refused[tooNew] > 0 && c.config.Follow {
		return answer{err: errors.New("it takes the entries to be from the future; check its clock and this host's")}
	}

	behind, answered, rest := items[:a.behind], items[a.behind:], c.waiting[s][len(items):]
	if a.unclear {
		answered, rest = nil, c.waiting[s][a.behind:]
	}
	c.count(answered, a.refused, s.layer)
	if c.waiting[s] = rest; len(rest) == 0 {
		delete(c.waiting, s)
	}
	if a.behind == 0 {
		return a
	}

	delete(c.waiting, s)
	if s.layer == layers-1 {
		// Loki forgets a stream once it has flushed it, so a lower layer will come free.
		maps.DeleteFunc(c.floors, func(other stream, _ time.Time) bool { return other.event == s.event && other.lane == s.lane })
		c.route(slices.Concat(behind, rest), 0)
		return answer{err: errors.New("the entries are too far behind every stream that quotalog may open; Loki frees those after 30 idle minutes"), passing: true}
	}
	c.floors[s] = a.floor
	c.route(behind, s.layer+1)
	c.route(rest, s.layer)
	return a
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}
