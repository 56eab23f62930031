package stages

import (
	"context"
	"errors"
	"log/slog"
	"math"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
)

// Guard lets an entry through with only the fields that the schema declares,
// each of its declared type, and only if the sink wants its level. A logger's
// own attributes and groups apply to its other records, never to entries.
func Guard(opts Options) pipeline.Stage {
	return pipeline.Named("guard", func(sink slog.Handler) slog.Handler {
		return pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
			switch {
			case typed.Value[any](r) != nil:
				return errors.New("the stage guard got a record that is no entry yet; put normalize and describe before it")
			case entry.Event(r) == "":
				return next.Handle(ctx, r)
			case !sink.Enabled(ctx, r.Level):
				return nil
			}
			clean := true
			r.Attrs(func(a slog.Attr) bool {
				clean = declared(a)
				return clean
			})
			if !clean {
				opts.skip(skip.UndeclaredField, "", 0)
				r = onlyDeclared(r)
			}
			return sink.Handle(ctx, r)
		})(sink)
	}, after("settle", "usage", "forecast", "describe")...)
}

func onlyDeclared(r slog.Record) slog.Record {
	kept := slog.NewRecord(r.Time, r.Level, r.Message, 0)
	r.Attrs(func(a slog.Attr) bool {
		if declared(a) {
			kept.AddAttrs(a)
		}
		return true
	})
	return kept
}

func declared(a slog.Attr) bool {
	t, _ := field.TypeOf(a.Key)
	switch a.Value.Kind() {
	case slog.KindString:
		return t.Allows(a.Value.String())
	case slog.KindBool:
		return t == field.Boolean
	case slog.KindInt64:
		return t == field.Number || t == field.Instant
	case slog.KindFloat64:
		return t == field.Number && !math.IsNaN(a.Value.Float64()) && !math.IsInf(a.Value.Float64(), 0)
	default:
		return false
	}
}
