package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// Delivery is behind once it has spent most of this long in the sink.
const stallAfter = time.Second

// lookAheadWhenBehind keeps the view current, whether the sink is down or only slow.
func (d *Daemon) lookAheadWhenBehind(ctx context.Context) error {
	const samples = 5
	for held := 0; timing.Sleep(ctx, stallAfter/samples) == nil; {
		if d.inSink.Load() {
			held++
		} else {
			held = max(held-1, 0)
		}
		if held < samples {
			continue
		}
		if err := d.lookAhead(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		held = 0
	}
	return nil
}

var errCaughtUp = errors.New("delivery has caught up")

// lookAhead delivers nothing, and leaves reporting problems to delivery.
func (d *Daemon) lookAhead(ctx context.Context) error {
	d.locked(func() { d.behind = true })
	d.starting.Lock()
	discard := func(all []pipeline.Stage) slog.Handler { return pipeline.Chain(slog.DiscardHandler, all...) }
	f, err := d.follow(ctx, d.saved, discard, pipeline.Options{OnSkip: func(skip.Notice) {}})
	d.starting.Unlock()
	if err != nil {
		return err
	}
	defer f.Close()
	showIfBehind := func(v *View) (err error) {
		d.locked(func() {
			if !d.behind {
				err = errCaughtUp
			} else if v != nil {
				d.show(v)
			}
		})
		return err
	}
	for ok := true; ok && err == nil; ok = timing.Sleep(ctx, pipeline.PollEvery) == nil {
		var changed bool
		var v *View
		if changed, err = f.round(ctx, func() error { return showIfBehind(nil) }); changed && f.ready {
			v = f.view()
		}
		err = cmp.Or(err, showIfBehind(v))
	}
	if errors.Is(err, errCaughtUp) {
		return nil
	}
	return err
}
