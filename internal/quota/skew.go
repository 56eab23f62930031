package quota

import (
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
)

// skew is how far apart the clocks of two inputs may be.
const skew = 30 * time.Second

// sighting is a time by one input's clock.
type sighting struct {
	Input string    `json:"input,omitzero"`
	At    time.Time `json:"at"`
	// AlsoBy is another input that has dated the same event by its own clock.
	AlsoBy string `json:"also_by,omitzero"`
}

// doubt gives how far off the time may be by another input's clock. An input
// with no name matches any.
func (s sighting) doubt(input string) time.Duration {
	if s.Input == input || s.AlsoBy == input || s.Input == "" || input == "" {
		return 0
	}
	return skew
}

// sightings holds the last time at which each input saw something.
type sightings []sighting

func (all *sightings) note(input string, at time.Time) {
	for i := range *all {
		if s := &(*all)[i]; s.Input == input {
			if at.After(s.At) {
				*s = sighting{Input: input, At: at}
			}
			return
		}
	}
	// The new one outdoes those that are this much older, by any clock.
	*all = append(slices.DeleteFunc(*all, func(s sighting) bool { return at.Sub(s.At) > 2*skew }), sighting{Input: input, At: at})
}

// noteAgain takes in that input dates at again what another has dated at first.
func (all *sightings) noteAgain(first time.Time, input string, again time.Time) {
	for i := range *all {
		if s := &(*all)[i]; s.At.Equal(first) && s.Input != input {
			s.AlsoBy = input
		}
	}
	all.note(input, again)
}

// atLeast gives the earliest that the last sighting can have been, by input's clock.
func (all sightings) atLeast(input string) (at time.Time) {
	for _, s := range all {
		at = timing.Later(at, s.At.Add(-s.doubt(input)))
	}
	return at
}

// atMost gives the latest that it can have been.
func (all sightings) atMost(input string) (at time.Time) {
	for _, s := range all {
		at = timing.Later(at, s.At.Add(s.doubt(input)))
	}
	return at
}
