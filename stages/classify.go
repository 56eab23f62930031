package stages

import (
	"context"
	"log/slog"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/turn"
)

// Classify gives a Turn's failure its class, and names its windows by their
// length; by their slot only as the fallback.
func Classify() pipeline.Stage {
	return pipeline.Named("classify", onTurns(func(ctx context.Context, t *turn.Turn, r slog.Record, next slog.Handler) error {
		quota.Classify(t)
		return next.Handle(ctx, r)
	}), "select", "normalize", "reduce")
}
