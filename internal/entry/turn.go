package entry

import (
	"log/slog"

	"github.com/quotalog/quotalog/internal/attr"
	"github.com/quotalog/quotalog/stages/turn"
)

// OfTurn gives a turn's refusal or error entry, then a quota entry for each family.
func OfTurn(t *turn.Turn) []slog.Record {
	var records []slog.Record
	if t.Failure != nil {
		records = append(records, failure(t))
	}
	for i := range t.Readings {
		records = append(records, reading(t, &t.Readings[i]))
	}
	if len(records) > 0 && len(t.Drift) > 0 {
		records[0].AddAttrs(slog.Int(attr.Drift, len(t.Drift)))
	}
	return records
}

func buildTurn(event string, t *turn.Turn) builder {
	b := build(event)
	b.account(t.Account, t.Seat, t.Alias, t.Plan)
	b.text(attr.RequestID, t.RequestID)
	b.text(attr.Transport, t.Transport)
	b.text(attr.Model, t.Model)
	return b
}

func failure(t *turn.Turn) slog.Record {
	f, event := t.Failure, attr.EventError
	if f.IsRefusal() {
		event = attr.EventRefusal
	}
	b := buildTurn(event, t)
	b.text(attr.ErrorType, f.Type)
	b.text(attr.ErrorCode, f.Code)
	b.text(attr.ErrorClass, string(f.Class))
	b.nonZero(attr.StatusCode, int64(f.Status))
	if !f.IsRefusal() {
		return b.record(t.Time, slog.LevelError, "request failed")
	}
	b.integer(attr.ResetsAt, f.ResetsAt)
	b.integer(attr.ResetsInSeconds, f.ResetsInSeconds)
	b.text(attr.Family, f.Family)
	b.text(attr.ActiveLimit, f.ActiveLimit)
	b.integer(attr.LimitMinutes, f.WindowMinutes)
	return b.record(t.Time, slog.LevelWarn, "request refused")
}

func reading(t *turn.Turn, r *turn.Reading) slog.Record {
	b, source := buildTurn(attr.EventQuota, t), "event"
	if r.FromHeaders {
		source = "headers"
	}
	b.text(attr.QuotaSource, source)
	b.text(attr.Family, r.Family)
	b.text(attr.LimitName, r.Name)
	b.boolean(attr.Allowed, r.Allowed)
	b.boolean(attr.LimitReached, r.LimitReached)
	b.number(attr.PrimaryOverSecondary, r.PrimaryOverSecondary)
	b.slot(&attr.Primary, &r.Primary)
	b.slot(&attr.Secondary, &r.Secondary)
	if r.Family == turn.Codex {
		b.boolean(attr.HasCredits, t.Credits.Has)
		b.boolean(attr.UnlimitedCredits, t.Credits.Unlimited)
		b.number(attr.CreditBalance, t.Credits.Balance)
	}
	return b.record(t.Time, slog.LevelInfo, "quota reading")
}

func (b *builder) slot(keys *attr.SlotKeys, s *turn.Slot) {
	b.text(keys.Window, s.Window)
	b.number(keys.UsedPercent, s.UsedPercent)
	b.integer(keys.Minutes, s.Minutes)
	b.integer(keys.ResetAt, s.ResetAt)
	b.integer(keys.ResetAfter, s.ResetAfterSeconds)
}
