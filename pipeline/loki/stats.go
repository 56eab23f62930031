package loki

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"
)

// Stats counts entries by what became of them.
type Stats struct {
	Delivered, Retried int64
	// Queued counts those on their way, for which Loki has not answered yet.
	Queued int64
	// Known counts those that were not sent, because Loki has them already.
	Known int64
	// Unchecked counts the delivered ones that stand twice if Loki had them: they
	// were too far behind their stream, and Loki allows no query.
	Unchecked int64
	// Skipped counts the history past MaxAge at a service's first start, which is no loss.
	Skipped int64
	// Refused counts by cause those that Loki will not store, and the others past MaxAge.
	Refused map[string]int64
	// Reached is the log time that delivery has come to.
	Reached time.Time
	// Failing is set while a push is being retried.
	Failing bool
	// AwaitingFlush is set while the sink waits for Loki to show what an earlier run sent.
	AwaitingFlush bool
	// Backfilled is set once an entry was so old that queries will not see it
	// until Loki flushes its stream.
	Backfilled bool
}

// Err explains the refused entries, with the remedies; nil if there are none.
func (s Stats) Err() error {
	var errs []error
	for _, c := range causes {
		if n := s.Refused[c.name]; n > 0 {
			errs = append(errs, fmt.Errorf("%s did not reach Loki: %s", entries(n), c.remedy))
		}
	}
	return errors.Join(errs...)
}

// Progress says in a few words how far delivery is.
func (s Stats) Progress() string {
	text := "Loki has " + entries(s.Delivered+s.Known)
	switch {
	case s.Failing:
		return text + ", and takes no more"
	case s.AwaitingFlush:
		return text + "; waiting to see what an earlier run sent"
	case !s.Reached.IsZero():
		return text + ", up to " + s.Reached.UTC().Format("Jan 2 15:04Z")
	default:
		return text
	}
}

// Summary says what Loki took and when it will show, a sentence a line.
func (s Stats) Summary() []string {
	lines := []string{"Loki accepted " + entries(s.Delivered)}
	if s.Known > 0 {
		lines[0] += fmt.Sprintf(", and already had %d", s.Known)
	}
	if s.Unchecked > 0 {
		lines = append(lines, "Loki allows no query, so "+entries(s.Unchecked)+" may now be stored twice")
	}
	if s.Backfilled {
		lines = append(lines, "entries older than 2h41m become visible to queries when Loki flushes them: within a minute, or 30 for a few that stand alone")
	}
	return lines
}

func entries(n int64) string {
	if n == 1 {
		return "1 entry"
	}
	return fmt.Sprintf("%d entries", n)
}

// Stats gives the counts so far.
func (s *Sink) Stats() (stats Stats) {
	s.pusher.stats.update(func(live *Stats) {
		stats = *live
		stats.Refused = maps.Clone(live.Refused)
	})
	return stats
}

// counters has a lock of its own, so that it can be read during a push.
type counters struct {
	mu    sync.Mutex
	stats Stats
}

func (c *counters) update(f func(*Stats)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f(&c.stats)
}

// count records what became of items that Loki has answered for.
func (p *pusher) count(items []item, refused map[*cause]int, layer int) {
	accepted := int64(len(items))
	for cause, n := range refused {
		accepted -= int64(n)
		if cause == tooOld && p.config.MaxAge > 0 {
			// Some passed MaxAge on their way. The minute allows for Loki's clock.
			expired := min(n, countBefore(items, time.Now().Add(time.Minute-p.config.MaxAge)))
			p.refuse(pastMaxAge, expired)
			n -= expired
		}
		p.refuse(cause, n)
	}
	p.stats.update(func(s *Stats) {
		s.Queued -= int64(len(items))
		if accepted > 0 {
			s.Delivered, s.Failing = s.Delivered+accepted, false
			s.Backfilled = s.Backfilled || time.Since(items[0].Time) > ingesterReach
			if layer > 0 && p.repeats.pushOnly {
				s.Unchecked += accepted
			}
		}
	})
}

// refuse counts entries that will not be stored.
func (p *pusher) refuse(cause *cause, n int) {
	if n == 0 {
		return
	}
	if cause == pastMaxAge && p.firstStart.Load() {
		p.stats.update(func(s *Stats) { s.Skipped += int64(n) })
		return
	}
	first := false
	p.stats.update(func(s *Stats) {
		if s.Refused == nil {
			s.Refused = map[string]int64{}
		}
		first = s.Refused[cause.name] == 0
		s.Refused[cause.name] += int64(n)
	})
	if first || cause != pastMaxAge {
		p.report(errors.New("entries do not reach Loki: " + cause.remedy))
	}
}

func (p *pusher) report(err error) {
	if p.config.OnProblem != nil {
		p.config.OnProblem(err)
	}
}
