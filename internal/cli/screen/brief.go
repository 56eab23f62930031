package screen

import (
	"cmp"
	"log/slog"
	"strings"
	"time"

	"github.com/lmittmann/tint"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// ANSI colours.
const (
	red    = 9
	green  = 10
	yellow = 11
)

// Brief gives an entry with only what a person needs at a glance. Fields that
// a user's own stage added are kept.
func Brief(r slog.Record) slog.Record {
	b := brief{entry: r, short: slog.NewRecord(r.Time, r.Level, r.Message, 0)}
	b.add("account", cmp.Or(b.text(field.AccountName), shortID(b.text(field.AccountID))))
	b.add("seat", b.text(field.Seat))
	if family := b.text(field.Family); family != turn.Codex {
		b.add("limit", family)
	}
	switch entry.Event(r) {
	case field.EventQuota:
		b.reading()
	case field.EventRefusal, field.EventError:
		b.failure()
	case field.EventBlocked:
		b.short.AddAttrs(tint.Attr(red, slog.String("reason", b.text(field.BlockReason))))
		b.add("window", b.text(field.BlockWindow))
		if until, ok := b.number(field.BlockUntil); ok {
			b.add("until", time.Unix(int64(until), 0).Format("2006-01-02T15:04Z07:00"))
			b.add("in", Span(int64(until)-r.Time.Unix()))
		} else {
			b.add("until", "unknown")
		}
	case field.EventUnblocked:
		lasted, _ := b.number(field.BlockDuration)
		b.short.AddAttrs(tint.Attr(green, slog.String("end", b.text(field.BlockEnd))))
		b.add("after", Span(int64(lasted)))
		b.add("refusals", b.text(field.BlockRefusals))
	case field.EventPoolChange:
		b.poolChange()
	case field.EventUsage:
		b.add("key", cmp.Or(b.text(field.KeyName), shortID(b.text(field.KeyID))))
		b.add("model", b.text(field.Model))
		b.add("requests", b.text(field.UsageRequests))
		b.add("usd", b.text(field.UsageCost))
	}
	r.Attrs(func(a slog.Attr) bool {
		if !strings.HasPrefix(a.Key, field.Prefix) {
			b.short.AddAttrs(a)
		}
		return true
	})
	return b.short
}

type brief struct{ entry, short slog.Record }

func (b *brief) value(key string) (v slog.Value, ok bool) {
	b.entry.Attrs(func(a slog.Attr) bool {
		if ok = a.Key == key; ok {
			v = a.Value
		}
		return !ok
	})
	return v, ok
}

func (b *brief) text(key string) string {
	if v, ok := b.value(key); ok {
		return v.String()
	}
	return ""
}

func (b *brief) number(key string) (float64, bool) {
	switch v, _ := b.value(key); v.Kind() {
	case slog.KindInt64:
		return float64(v.Int64()), true
	case slog.KindFloat64:
		return v.Float64(), true
	default:
		return 0, false
	}
}

func (b *brief) add(key, value string) {
	if value != "" {
		b.short.AddAttrs(slog.String(key, value))
	}
}

// resets adds the time to a reset, from an instant or else from a count of seconds.
func (b *brief) resets(key, atKey, afterKey string) {
	if at, ok := b.number(atKey); ok {
		b.add(key, Span(int64(at)-b.entry.Time.Unix()))
	} else if after, ok := b.number(afterKey); ok {
		b.add(key, Span(int64(after)))
	}
}

func (b *brief) poolChange() {
	b.add("state", b.text(field.PoolState))
	b.add("available", b.text(field.PoolAvailable))
	if b.text(field.PoolListed) == "1" {
		b.add("of", b.text(field.PoolAccounts))
	} else {
		b.add("seen", b.text(field.PoolAccounts))
	}
	b.resets("next_back_in", field.PoolNextResetAt, "")
	if lasted, ok := b.number(field.PoolWasSeconds); ok {
		b.add("was", b.text(field.PoolWas))
		b.add("for", Span(int64(lasted)))
	}
	if failed := b.text(field.PoolFailedRequests); failed != "0" {
		b.add("failed_requests", failed)
	}
}

func (b *brief) failure() {
	b.add("class", b.text(field.ErrorClass))
	b.add("code", cmp.Or(b.text(field.ErrorCode), b.text(field.ErrorType)))
	b.add("status", b.text(field.StatusCode))
	b.add("model", b.text(field.Model))
	b.resets("resets_in", field.ResetsAt, field.ResetsInSeconds)
}

func (b *brief) reading() {
	for _, keys := range []*field.SlotKeys{&field.Primary, &field.Secondary} {
		name := b.text(keys.Window)
		used, ok := b.number(keys.UsedPercent)
		if name == "" || !ok {
			continue
		}
		if minutes, ok := b.number(keys.Minutes); ok {
			name = quota.LengthName(int64(minutes))
		}
		b.short.AddAttrs(tint.Attr(usageColor(used), slog.String(name, percent(used))))
		if used >= 100 {
			b.resets("resets_in", keys.ResetAt, keys.ResetAfter)
		}
	}
	if b.text(field.Allowed) == "false" {
		b.short.AddAttrs(tint.Attr(red, slog.Bool("allowed", false)))
	}
	if b.text(field.HasCredits) == "true" {
		b.add("credits", b.text(field.CreditBalance))
	}
}

func usageColor(used float64) uint8 {
	switch {
	case used >= 100:
		return red
	case used >= 80:
		return yellow
	default:
		return green
	}
}
