package stages

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var trackState = state.Declare[quota.Pool]("pool", 1)

// Track keeps state for each account, seat and limit family. It settles whose
// limit a refusal is about, and fills in what earlier stages left empty. It adds
// a [pool.Change] or a [pool.Shift] after the Turn that caused it and, if the sink takes level
// DEBUG, a [pool.Snapshot] each minute.
func Track(opts Options) pipeline.Stage {
	rules := trackState.In(opts.State)
	rules.List(quota.Listings(opts.Accounts))
	return pipeline.Named("track", onTurns(func(ctx context.Context, at time.Time, t *turn.Turn, next typed.Next) error {
		if t.Failure != nil && t.Failure.Class == "" || len(t.Readings) > 0 && t.Readings[0].Family == "" {
			return errors.New("the stage track got a turn with no class or no family; put reduce and classify before it")
		}
		tell := func(r slog.Record) error { return next.Handle(ctx, r) }
		if !t.Undated {
			beats := (t.Kind == turn.End || rules.NextBeat.Before(t.Time)) && next.Enabled(ctx, slog.LevelDebug)
			if err := rules.Advance(t.Time, beats, tell); err != nil {
				return err
			}
			if t.Kind == turn.End && beats {
				if err := rules.Finish(tell); err != nil {
					return err
				}
			}
		}
		news, reason := rules.Apply(t)
		opts.skip(reason, t.File, t.Line)
		if err := next.Pass(ctx, at, t); err != nil || len(news) == 0 {
			return err
		}
		return handleAll(ctx, next, slices.Values(news))
	}), "select", "normalize", "reduce", "classify", "dedupe")
}

// ForgetCensus makes the pool what the logs show again. Call it on a restored
// state if the run no longer reads the store that listed the accounts.
func ForgetCensus(s *State) { trackState.In(s).ForgetCensus() }
