package stages

import (
	"context"
	"log/slog"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/turn"
)

// Describe replaces a Turn with its refusal or error entry, then a quota entry
// for each family that it reports.
func Describe() pipeline.Stage {
	return onTurns(func(ctx context.Context, t *turn.Turn, _ slog.Record, next slog.Handler) error {
		for _, r := range entry.OfTurn(t) {
			if err := next.Handle(ctx, r); err != nil {
				return err
			}
		}
		return nil
	})
}
