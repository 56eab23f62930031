package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
)

// PollEvery is the time between two rounds of following.
const PollEvery = 100 * time.Millisecond

const (
	saveEvery = time.Second
	// lastSaveWithin bounds the Save that follows the end of the context.
	lastSaveWithin = 2 * time.Second
)

var errStopped = errors.New("stopped")

// Follow is [Replay] that does not stop: it reads what is added until ctx ends,
// and then returns nil. Once all is read, log time follows the clock, so that
// blocks end with no traffic.
func Follow(ctx context.Context, chain slog.Handler, paths []string, opts Options) error {
	r, err := NewRunner(ctx, chain, paths, opts)
	if err != nil {
		return err
	}
	defer r.Close()
	savedAt := time.Now()
	between := func() error {
		if ctx.Err() != nil {
			return errStopped
		} else if time.Since(savedAt) < saveEvery {
			return nil
		}
		savedAt = time.Now()
		return r.save(ctx)
	}
	for err == nil {
		if err = r.Round(ctx, between); err == nil {
			_ = timing.Sleep(ctx, PollEvery) // between tells of the end
			err = between()
		}
	}
	switch {
	case errors.Is(err, errStopped):
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveWithin)
		defer cancel()
		return r.save(last)
	case errors.Is(err, ctx.Err()):
		return nil // a record was cut off, so the last Save stands
	default:
		return err
	}
}

func (r *Runner) save(ctx context.Context) error {
	err := r.opts.Save(ctx)
	if err == nil {
		r.Release()
	}
	return err
}
