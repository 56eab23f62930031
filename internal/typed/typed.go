// Package typed puts the values that pass between stages into slog records.
package typed

import (
	"log/slog"
	"time"
)

const key, level, message = "codexlb.value", slog.LevelInfo, "between stages"

// Record wraps a value.
func Record(t time.Time, value any) slog.Record {
	r := slog.NewRecord(t, level, message, 0)
	r.AddAttrs(slog.Any(key, value))
	return r
}

// Value gives what r wraps, if that is a T.
func Value[T any](r slog.Record) (value T) {
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == key {
			value, _ = a.Value.Any().(T)
		}
		return false
	})
	return value
}
