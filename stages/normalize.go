package stages

import (
	"context"
	"log/slog"
	"strings"

	"github.com/quotalog/quotalog/internal/input/applog"
	"github.com/quotalog/quotalog/internal/input/event"
	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// Normalize gives every transport one shape, the [turn.Turn]. It copies only
// numbers, flags and identifiers.
func Normalize(opts Options) pipeline.Stage {
	return pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		f := frame.Of(r)
		if f == nil {
			return next.Handle(ctx, r)
		}
		t := &turn.Turn{
			Kind: f.Kind, Time: r.Time, Undated: f.Time.IsZero(), File: f.File, Line: f.Line,
			Account: f.Account, Seat: f.Seat, RequestID: f.RequestID, Transport: strings.ToLower(f.Transport),
			Model: f.Model, Prewarm: f.Prewarm,
		}
		switch {
		case f.Kind != turn.Report:
		case !f.FromLog:
			for _, reason := range event.Decode(f.Body, f.Status, t) {
				opts.skip(reason, f.File, f.Line)
			}
		case !applog.Read(f.Body, t):
			t.Kind = turn.Tick
		}
		if f.Oversize {
			opts.skip(skip.OversizeEvent, f.File, f.Line)
		}
		if !keepIdentifiers(t) && t.Kind == turn.Report {
			opts.skip(skip.BadIdentifier, f.File, f.Line)
		}
		return next.Handle(ctx, t.Record())
	})
}

// keepIdentifiers clears the strings that are none, and reports whether all were.
func keepIdentifiers(t *turn.Turn) bool {
	all := true
	check := func(s *string, as field.Type) {
		if *s != "" && !as.Allows(*s) {
			*s, all = "", false
		}
	}
	for _, s := range []*string{&t.Account, &t.Seat, &t.RequestID, &t.Model} {
		check(s, field.Identifier)
	}
	check(&t.Transport, field.Word)
	if t.Failure != nil {
		check(&t.Failure.Code, field.Word)
	}
	t.Seat = t.Seat[:min(len(t.Seat), quota.SeatLength)]
	return all
}
