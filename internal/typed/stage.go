package typed

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Step is a stage's work on a value that takes effect at a time.
type Step func(ctx context.Context, at time.Time, value any, next Next) error

// Stage makes a stage of a step, which gets one value at a time. Records that wrap none pass by.
func Stage(step Step) func(next slog.Handler) slog.Handler {
	mu := new(sync.Mutex)
	return func(next slog.Handler) slog.Handler { return &handler{step, mu, To(next)} }
}

// Next is the rest of a chain.
type Next struct {
	slog.Handler
	direct *handler
}

// To gives a handler as the rest of a chain.
func To(next slog.Handler) Next {
	direct, _ := next.(*handler)
	return Next{next, direct}
}

// Pass hands a value on. Between two steps it needs no record, which is large and is copied at each call.
func (n Next) Pass(ctx context.Context, at time.Time, value any) error {
	if n.direct != nil {
		return n.direct.take(ctx, at, value, n.direct.next)
	}
	return n.wrap(ctx, at, value)
}

func (n Next) wrap(ctx context.Context, at time.Time, value any) error {
	return n.Handle(ctx, Record(at, value))
}

// Keeping gives a Next that hands r's value on in r itself, if a user's stage has added to that.
func (n Next) Keeping(r *slog.Record) Next {
	if r.NumAttrs() == 1 && r.Level == level && r.Message == message {
		return n
	}
	return Next{Handler: &keeper{n.Handler, *r}}
}

type keeper struct {
	slog.Handler
	kept slog.Record
}

func (k *keeper) Handle(ctx context.Context, r slog.Record) error {
	if Value[any](r) == Value[any](k.kept) {
		r = k.kept
	}
	return k.Handler.Handle(ctx, r)
}

type handler struct {
	step Step
	mu   *sync.Mutex
	next Next
}

func (h *handler) take(ctx context.Context, at time.Time, value any, next Next) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.step(ctx, at, value, next)
}

func (h *handler) Handle(ctx context.Context, r slog.Record) error {
	if value := Value[any](r); value != nil {
		return h.take(ctx, r.Time, value, h.next.Keeping(&r))
	}
	return h.next.Handle(ctx, r)
}

func (h *handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &handler{h.step, h.mu, To(h.next.WithAttrs(attrs))}
}

func (h *handler) WithGroup(name string) slog.Handler {
	return &handler{h.step, h.mu, To(h.next.WithGroup(name))}
}
