package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
)

// Flow counts the records that have entered and left a stage.
type Flow struct {
	Stage   string
	In, Out int64
}

// Count gives the stages with a counter on each side of each, and a function
// that reads the counters at any time.
func Count(stages []Stage) (counted []Stage, flows func() []Flow) {
	names, passed := make([]string, len(stages)), make([]atomic.Int64, len(stages)+1)
	counter := func(i int) Stage {
		return Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
			passed[i].Add(1)
			return next.Handle(ctx, r)
		})
	}
	counted = []Stage{counter(0)}
	for i, stage := range stages {
		names[i] = cmp.Or(stage.Name(), fmt.Sprint("stage_", i+1))
		counted = append(counted, stage, counter(i+1))
	}
	return counted, func() (flows []Flow) {
		for i, name := range names {
			flows = append(flows, Flow{name, passed[i].Load(), passed[i+1].Load()})
		}
		return flows
	}
}

// Tap gives a stage that shows each record to a handler, and passes it on.
// quotalog's own records print no conversation at any point of the chain.
func Tap(to slog.Handler) Stage {
	return Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		if err := to.Handle(ctx, r); err != nil {
			return err
		}
		return next.Handle(ctx, r)
	})
}
