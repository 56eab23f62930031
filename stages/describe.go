package stages

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Describe spells what the stages before it found as entries. A Turn gives its
// refusal or error, then a quota entry for each family; a change gives blocked
// or unblocked; and a change of health gives pool_change. At level DEBUG, a
// snapshot gives state and pool entries, and a minute's requests give usage.
func Describe() pipeline.Stage {
	return pipeline.Named("describe", typed.Stage(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		switch value := value.(type) {
		case *turn.Turn:
			if value.Failure == nil && len(value.Readings) == 0 || !next.Enabled(ctx, slog.LevelError) {
				return nil
			}
			return handleAll(ctx, next, slices.Values(entry.OfTurn(value)))
		case *pool.Change:
			return next.Handle(ctx, entry.OfChange(value))
		case *pool.Snapshot:
			return handleAll(ctx, next, entry.OfSnapshot(value))
		case *pool.HealthChange:
			return next.Handle(ctx, entry.OfHealthChange(value))
		case *pool.Usage:
			return next.Handle(ctx, entry.OfUsage(value))
		case *pool.Shift, *pool.Loss:
			return nil
		default:
			return next.Pass(ctx, at, value)
		}
	}), after("settle", "usage", "forecast")...)
}

func handleAll(ctx context.Context, next typed.Next, records iter.Seq[slog.Record]) error {
	for r := range records {
		if err := next.Handle(ctx, r); err != nil {
			return err
		}
	}
	return nil
}
