package loki

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/field"
)

const (
	// Loki takes entries up to 10 minutes ahead of its clock.
	ahead    = 5 * time.Minute
	maxEarly = 2000
)

// holdEarly keeps the last n items, which Loki found too new, so that they
// hold up nothing else. It reports false if they are not ahead of our clock:
// then Loki's is behind, and everything has to wait.
func (q *queue) holdEarly(items []item, n int) (held int, ok bool) {
	items = items[len(items)-n:]
	if time.Until(items[0].Time) <= ahead {
		return 0, false
	}
	for _, i := range items {
		// Heartbeats take at most half the room: events cannot be made again.
		if heartbeat := i.Event == field.EventState || i.Event == field.EventPool; len(q.early) < maxEarly/2 || len(q.early) < maxEarly && !heartbeat {
			q.early = append(q.early, i)
			held++
		}
	}
	return held, true
}

func (q *queue) releaseEarly() {
	q.early = slices.DeleteFunc(q.early, func(i item) bool {
		due := time.Until(i.Time) <= ahead
		if due {
			q.add(i)
		}
		return due
	})
}

// MarshalJSON gives the entries that wait for their time, under [Config.Follow].
// A service saves them with its position, after a Flush.
func (s *Sink) MarshalJSON() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return json.Marshal(s.early)
}

// UnmarshalJSON restores what MarshalJSON gave.
func (s *Sink) UnmarshalJSON(data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return json.Unmarshal(data, &s.early)
}
