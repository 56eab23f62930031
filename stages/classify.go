package stages

import (
	"context"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/turn"
)

// Classify gives a Turn's failure its class, and names its windows by their
// length; by their slot only as the fallback.
func Classify() pipeline.Stage {
	return pipeline.Named("classify", onTurns(func(ctx context.Context, at time.Time, t *turn.Turn, next typed.Next) error {
		quota.Classify(t)
		return next.Pass(ctx, at, t)
	}), "select", "normalize", "reduce")
}
