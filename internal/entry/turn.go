package entry

import (
	"log/slog"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// OfTurn gives a turn's refusal or error entry, then a quota entry for each family.
func OfTurn(t *turn.Turn) []slog.Record {
	var records []slog.Record
	if t.Failure != nil {
		records = append(records, failure(t))
	}
	for i := range t.Readings {
		if r := &t.Readings[i]; !r.Unchanged {
			records = append(records, reading(t, r))
		}
	}
	if len(records) > 0 && len(t.Drift) > 0 {
		records[0].AddAttrs(slog.Int(field.Drift, len(t.Drift)))
	}
	return records
}

func buildTurn(event string, t *turn.Turn) builder {
	b := build(event)
	b.account(t.Account, t.Seat, t.Alias, t.Plan)
	if field.Identifier.Allows(t.RequestID) { // not the digest that stands for a secret one
		b.text(field.RequestID, t.RequestID)
	}
	b.text(field.Transport, t.Transport)
	b.text(field.Model, t.Model)
	return b
}

func failure(t *turn.Turn) slog.Record {
	f, event := t.Failure, field.EventError
	if f.IsRefusal() {
		event = field.EventRefusal
	}
	b := buildTurn(event, t)
	b.text(field.ErrorType, f.Type)
	b.text(field.ErrorCode, f.Code)
	b.text(field.ErrorClass, string(f.Class))
	b.nonZero(field.StatusCode, int64(f.Status))
	if !f.IsRefusal() {
		return b.record(t.Stamp(), slog.LevelError, "request failed")
	}
	b.integer(field.ResetsAt, f.ResetsAt)
	b.integer(field.ResetsInSeconds, f.ResetsInSeconds)
	b.text(field.Family, f.Family)
	b.text(field.ActiveLimit, f.ActiveLimit)
	b.integer(field.LimitMinutes, f.WindowMinutes)
	return b.record(t.Stamp(), slog.LevelWarn, "request refused")
}

func reading(t *turn.Turn, r *turn.Reading) slog.Record {
	b, source := buildTurn(field.EventQuota, t), "event"
	if r.FromHeaders {
		source = "headers"
	} else if r.Polled {
		source = "store"
	}
	b.text(field.QuotaSource, source)
	b.text(field.Family, r.Family)
	b.text(field.LimitName, r.Name)
	b.boolean(field.Allowed, r.Allowed)
	b.boolean(field.LimitReached, r.LimitReached)
	b.number(field.PrimaryOverSecondary, r.PrimaryOverSecondary)
	b.slot(&field.Primary, &r.Primary)
	b.slot(&field.Secondary, &r.Secondary)
	if r.Family == turn.Codex {
		b.boolean(field.HasCredits, t.Credits.Has)
		b.boolean(field.UnlimitedCredits, t.Credits.Unlimited)
		b.number(field.CreditBalance, t.Credits.Balance)
	}
	return b.record(t.Stamp(), slog.LevelInfo, "quota reading")
}

func (b *builder) slot(keys *field.SlotKeys, s *turn.Slot) {
	b.text(keys.Window, s.Window)
	b.number(keys.UsedPercent, s.UsedPercent)
	b.integer(keys.Minutes, s.Minutes)
	b.integer(keys.ResetAt, s.ResetAt)
	b.integer(keys.ResetAfter, s.ResetAfterSeconds)
}
