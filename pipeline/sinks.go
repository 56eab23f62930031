package pipeline

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/lmittmann/tint"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/entry"
)

// JSON gives a sink that writes exactly the lines that Loki gets, heartbeats included.
func JSON(w io.Writer) slog.Handler {
	return slog.NewJSONHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})
}

// Console gives a sink that writes a short line for each entry, for people to
// read. It hides heartbeats.
func Console(w io.Writer, color bool) slog.Handler {
	shorten := Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		if entry.Event(r) != "" {
			r = screen.Brief(r)
		}
		return next.Handle(ctx, r)
	})
	return shorten(tint.NewTextHandler(w, &tint.Options{TimeFormat: time.DateTime + "Z07:00", NoColor: !color}))
}
