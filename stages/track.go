package stages

import (
	"context"
	"log/slog"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/turn"
)

// Track keeps state for each account, seat and limit family. It settles whose
// limit a refusal is about, adds a blocked or unblocked entry after the Turn
// that caused it, and each minute adds state and pool entries at level DEBUG.
func Track(opts Options) pipeline.Stage {
	pool := &opts.state().Pool
	pool.Roster = quota.Roster{}
	for _, a := range opts.Accounts {
		pool.Roster.Add(quota.Listing(a))
	}
	return onTurns(func(ctx context.Context, t *turn.Turn, r slog.Record, next slog.Handler) error {
		if t.Undated {
			_, _ = (&quota.Pool{Now: t.Time, Roster: pool.Roster}).Apply(t)
			return next.Handle(ctx, r)
		}
		out := listener(ctx, next)
		if err := pool.Advance(t.Time, out); err != nil {
			return err
		}
		if t.Kind == turn.End {
			return pool.Finish(out)
		}
		changes, reason := pool.Apply(t)
		opts.skip(reason, t.File, t.Line)
		if err := next.Handle(ctx, r); err != nil {
			return err
		}
		for _, c := range changes {
			if err := out.Change(c); err != nil {
				return err
			}
		}
		return nil
	})
}

func listener(ctx context.Context, next slog.Handler) quota.Listener {
	l := quota.Listener{Change: func(c quota.Change) error { return next.Handle(ctx, entry.OfChange(&c)) }}
	if next.Enabled(ctx, slog.LevelDebug) {
		l.Beat = func(s quota.Snapshot) error {
			for r := range entry.OfSnapshot(&s) {
				if err := next.Handle(ctx, r); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return l
}
