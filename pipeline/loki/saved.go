package loki

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"
)

// firstStartMark is saved while a first start's history is not through.
const firstStartMark = `"first start"`

// Loki takes entries up to 10 minutes ahead of its clock.
const ahead = 5 * time.Minute

// MarshalJSON gives what a service saves with its position, after a Flush.
func (s *Sink) MarshalJSON() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pusher.firstStart.Load() {
		return []byte(firstStartMark), nil
	}
	return json.Marshal(append([]item{}, s.early...))
}

// UnmarshalJSON restores what MarshalJSON gave.
func (s *Sink) UnmarshalJSON(data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes.Equal(data, []byte(firstStartMark)) {
		return nil
	}
	s.pusher.firstStart.Store(false)
	return json.Unmarshal(data, &s.early)
}

// releaseEarly adds the restored entries whose time has come.
func (b *batcher) releaseEarly() {
	b.early = slices.DeleteFunc(b.early, func(i item) bool {
		due := time.Until(i.Time) <= ahead
		if due {
			b.add(i)
		}
		return due
	})
}
