// Package entry spells turns and states as the flat records that leave quotalog.
package entry

import (
	"log/slog"
	"math"
	"time"

	"github.com/quotalog/quotalog/stages/field"
)

// Event gives the kind of entry that r is, or "" for any other record.
func Event(r slog.Record) (event string) {
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == field.Event {
			event = a.Value.String()
		}
		return event == ""
	})
	return event
}

// builder adds fields, and leaves out those that were not observed.
type builder struct {
	// An array stays on the stack, and heartbeats come by the million. It has
	// room for a state with every kind of window.
	attrs [48]slog.Attr
	n     int
}

func (b *builder) add(a slog.Attr) {
	b.attrs[b.n] = a
	b.n++
}

func build(event string) (b builder) {
	b.text(field.Event, event)
	return b
}

func (b *builder) record(t time.Time, level slog.Level, msg string) slog.Record {
	r := slog.NewRecord(t.UTC(), level, msg, 0)
	r.AddAttrs(b.attrs[:b.n]...)
	return r
}

func (b *builder) account(id, seat, name, plan string) {
	b.text(field.AccountID, id)
	b.text(field.Seat, seat)
	b.text(field.AccountName, name)
	b.text(field.PlanType, plan)
}

func (b *builder) text(key, value string) {
	if value != "" {
		b.add(slog.String(key, value))
	}
}

func (b *builder) count(key string, n int64) { b.add(slog.Int64(key, n)) }

func (b *builder) nonZero(key string, n int64) {
	if n != 0 {
		b.count(key, n)
	}
}

// bit spells a flag as 0 or 1, which LogQL can unwrap.
func (b *builder) bit(key string, on bool) {
	var n int64
	if on {
		n = 1
	}
	b.count(key, n)
}

func (b *builder) integer(key string, n *int64) {
	if n != nil {
		b.count(key, *n)
	}
}

func (b *builder) number(key string, n *float64) {
	switch {
	case n == nil:
	case *n == math.Trunc(*n):
		b.count(key, int64(*n)) // the same JSON, written several times faster
	default:
		b.add(slog.Float64(key, *n))
	}
}

func (b *builder) boolean(key string, flag *bool) {
	if flag != nil {
		b.add(slog.Bool(key, *flag))
	}
}
