package loki

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
)

// ingesterReach is how far back a query sees the entries that Loki still holds in memory.
const ingesterReach = 2*time.Hour + 41*time.Minute

// Stats counts entries by what became of them.
type Stats struct {
	Delivered, Retried int64
	// Refused counts by cause those that Loki will not store, and those past MaxAge.
	Refused map[string]int64
	// Failing is set while a push is being retried.
	Failing bool
	// Backfilled is set once an entry was so old that queries will not see it
	// until Loki flushes its stream.
	Backfilled bool
}

// Err explains the refused entries, with the remedies; nil if there are none.
func (s Stats) Err() error {
	var errs []error
	for _, c := range causes {
		if n := s.Refused[c.name]; n > 0 {
			errs = append(errs, fmt.Errorf("%s did not reach Loki: %s", screen.Count(n, "entry"), c.remedy))
		}
	}
	return errors.Join(errs...)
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

// Stats gives the counts so far.
func (s *Sink) Stats() (stats Stats) {
	s.stats.update(func(live *Stats) {
		stats = *live
		stats.Refused = maps.Clone(live.Refused)
	})
	return stats
}

func (q *queue) refuse(c *cause, n int) {
	if n == 0 {
		return
	}
	first := false
	q.stats.update(func(s *Stats) {
		if s.Refused == nil {
			s.Refused = map[string]int64{}
		}
		first = s.Refused[c.name] == 0
		s.Refused[c.name] += int64(n)
	})
	if first || c != pastMaxAge {
		q.report(errors.New("entries do not reach Loki: " + c.remedy))
	}
}
