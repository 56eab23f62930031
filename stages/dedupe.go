package stages

import (
	"context"
	"log/slog"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/turn"
)

// Dedupe makes a failure count once. A line of the application log waits 5 s of
// log time, and gives way to the archive's record of the same failure.
func Dedupe(opts Options) pipeline.Stage {
	failures := &opts.state().Failures
	return onTurns(func(ctx context.Context, t *turn.Turn, _ slog.Record, next slog.Handler) error {
		for _, ready := range failures.Filter(t) {
			if err := next.Handle(ctx, ready.Record()); err != nil {
				return err
			}
		}
		return nil
	})
}
