package stages

import (
	"context"
	"errors"
	"log/slog"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

var trackState = state.Declare[quota.Pool]("pool", 1)

// Track keeps state for each account, seat and limit family. It settles whose
// limit a refusal is about, and fills in what earlier stages left empty. It adds
// a [pool.Change] after the Turn that caused it and, if the sink takes level
// DEBUG, a [pool.Snapshot] each minute.
func Track(opts Options) pipeline.Stage {
	rules := trackState.In(opts.State)
	rules.Roster = quota.Roster{}
	for _, a := range opts.Accounts {
		rules.Roster.Add(quota.Listing(a))
	}
	return pipeline.Named("track", onTurns(func(ctx context.Context, t *turn.Turn, r slog.Record, next slog.Handler) error {
		if t.Failure != nil && t.Failure.Class == "" || len(t.Readings) > 0 && t.Readings[0].Family == "" {
			return errors.New("the stage track got a turn with no class or no family; put reduce and classify before it")
		}
		if t.Undated {
			_, _ = (&quota.Pool{Now: t.Time, Roster: rules.Roster}).Apply(t)
			return next.Handle(ctx, r)
		}
		out := listener(ctx, next)
		if err := rules.Advance(t.Time, out); err != nil {
			return err
		}
		if t.Kind == turn.End {
			if err := rules.Finish(out); err != nil {
				return err
			}
			return next.Handle(ctx, r)
		}
		changes, reason := rules.Apply(t)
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
	}), "select", "normalize", "reduce", "classify", "dedupe")
}

func listener(ctx context.Context, next slog.Handler) quota.Listener {
	l := quota.Listener{Change: func(c pool.Change) error { return next.Handle(ctx, c.Record()) }}
	if next.Enabled(ctx, slog.LevelDebug) {
		l.Beat = func(s pool.Snapshot) error { return next.Handle(ctx, s.Record()) }
	}
	return l
}

// Pool says who is blocked, as of the newest record that a chain with this
// state has had. Call it while no record is being handled.
func Pool(s *State) pool.Snapshot { return trackState.In(s).Snapshot() }
