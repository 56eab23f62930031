package stages

import (
	"context"
	"log/slog"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// Reduce adds to a Turn what its request said, and reduces its snapshot to one
// reading for each limit family: codex first, the rest by name.
func Reduce(opts Options) pipeline.Stage {
	requests := &opts.state().Requests
	return onTurns(func(ctx context.Context, t *turn.Turn, r slog.Record, next slog.Handler) error {
		if !requests.Join(t) {
			opts.skip(skip.TooManyRequests, t.File, t.Line)
		}
		quota.NameFamilies(t)
		return next.Handle(ctx, r)
	})
}
