package stages

import (
	"context"
	"log/slog"
	"strings"

	"github.com/quotalog/quotalog/internal/applog"
	"github.com/quotalog/quotalog/internal/attr"
	"github.com/quotalog/quotalog/internal/frame"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/skip"
	"github.com/quotalog/quotalog/internal/wire"
	"github.com/quotalog/quotalog/pipeline"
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
			for _, reason := range wire.Decode(f.Body, f.Status, t) {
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
	check := func(s *string, as attr.Type) {
		if *s != "" && !as.Allows(*s) {
			*s, all = "", false
		}
	}
	for _, s := range []*string{&t.Account, &t.Seat, &t.RequestID, &t.Model} {
		check(s, attr.Identifier)
	}
	check(&t.Transport, attr.Word)
	if t.Failure != nil {
		check(&t.Failure.Code, attr.Word)
	}
	t.Seat = t.Seat[:min(len(t.Seat), quota.SeatLength)]
	return all
}
