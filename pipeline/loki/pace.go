package loki

import (
	"slices"
	"time"
)

// Loki splits a stream when its last second and the next request together
// exceed a rate. It then hides errors, and no longer folds repeats. A request
// gets one of this many parts of the rate, and any one second the others.
const rateParts = 6

// pace is what a stream was sent in the last second, oldest first.
type pace []sent

type sent struct {
	at   time.Time
	size int
}

func (p pace) with(size int) pace {
	now := time.Now()
	return append(slices.DeleteFunc(p, func(s sent) bool { return now.Sub(s.at) > time.Second }), sent{now, size})
}

// allows gives the time from which a request of this size keeps within rate.
func (p pace) allows(size, rate int) time.Time {
	for _, s := range slices.Backward(p) {
		if size += s.size; size > rate-rate/rateParts {
			return s.at.Add(time.Second)
		}
	}
	return time.Time{}
}
