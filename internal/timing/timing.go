// Package timing has what package time lacks.
package timing

import (
	"context"
	"time"
)

// Sleep waits for d, or until ctx ends, and gives ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}

// Linger gives a context that ends some time after ctx, for work that should be finished first.
func Linger(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(d, cancel) })
	return lingering, cancel
}

// AtMost gives t, or the limit if that is earlier. The zero time is no limit.
func AtMost(t, limit time.Time) time.Time {
	if limit.IsZero() {
		return t
	}
	return Earlier(t, limit)
}

// Earlier gives the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later gives the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
