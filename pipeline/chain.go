package pipeline

import (
	"context"
	"log/slog"
	"slices"
)

// Stage is middleware: it gives a handler that passes what it likes to next.
type Stage func(next slog.Handler) slog.Handler

// Chain puts stages in front of a sink. Records meet them in the order given.
// If [Check] finds fault with that order, every Handle gives its error.
func Chain(sink slog.Handler, stages ...Stage) slog.Handler {
	built := make([]*named, len(stages))
	for i, stage := range slices.Backward(stages) {
		built[i] = build(stage, sink)
		sink = built[i].Handler
	}
	if err := checkOrder(built); err != nil {
		return Func(func(context.Context, slog.Record, slog.Handler) error { return err })(sink)
	}
	return sink
}

// Func makes a stage of a function, which may drop, change or add records. It
// leaves levels, attributes and groups to the next handler. Like any handler,
// f must be safe for concurrent use, and must clone a record before changing it.
func Func(f func(ctx context.Context, r slog.Record, next slog.Handler) error) Stage {
	return func(next slog.Handler) slog.Handler { return &funcHandler{f, next} }
}

type funcHandler struct {
	handle func(context.Context, slog.Record, slog.Handler) error
	next   slog.Handler
}

func (h *funcHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h *funcHandler) Handle(ctx context.Context, r slog.Record) error {
	return h.handle(ctx, r, h.next)
}

func (h *funcHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &funcHandler{h.handle, h.next.WithAttrs(attrs)}
}

func (h *funcHandler) WithGroup(name string) slog.Handler {
	return &funcHandler{h.handle, h.next.WithGroup(name)}
}
