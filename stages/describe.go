package stages

import (
	"context"
	"iter"
	"log/slog"
	"slices"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Describe spells what the stages before it found as entries. A Turn gives its
// refusal or error, then a quota entry for each family; a change gives blocked
// or unblocked; and a snapshot gives state and pool entries, at level DEBUG.
func Describe() pipeline.Stage {
	return pipeline.Named("describe", pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		switch value := typed.Value[any](r).(type) {
		case *turn.Turn:
			return handleAll(ctx, next, slices.Values(entry.OfTurn(value)))
		case *pool.Change:
			return next.Handle(ctx, entry.OfChange(value))
		case *pool.Snapshot:
			return handleAll(ctx, next, entry.OfSnapshot(value))
		default:
			return next.Handle(ctx, r)
		}
	}), "select", "normalize", "reduce", "classify", "dedupe", "track")
}

func handleAll(ctx context.Context, next slog.Handler, records iter.Seq[slog.Record]) error {
	for r := range records {
		if err := next.Handle(ctx, r); err != nil {
			return err
		}
	}
	return nil
}
