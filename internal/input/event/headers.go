package event

import (
	"cmp"
	"strings"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// familyEndings are the headers that each family has after its own prefix. The
// ending decides, since one family's prefix can be the start of another's.
var familyEndings = []string{
	"primary_over_secondary_limit_percent", "limit_name",
	"primary_used_percent", "primary_window_minutes", "primary_reset_at", "primary_reset_after_seconds",
	"secondary_used_percent", "secondary_window_minutes", "secondary_reset_at", "secondary_reset_after_seconds",
}

func (d *decoder) headers(block member) {
	d.members(block, "headers", func(f member) {
		name, custom := strings.CutPrefix(strings.ReplaceAll(strings.ToLower(f.key), "-", "_"), "x_")
		f.key = strings.TrimPrefix(name, "codex_") // so that no finding spells a header's name
		if custom && !d.accountHeader(name, f) && !d.familyHeader(name, f) {
			d.note(turn.NewHeader, f.path())
		}
	})
	for i := range d.turn.Readings {
		if r := &d.turn.Readings[i]; r.Main {
			r.ID = cmp.Or(d.turn.Failure.ActiveLimit, turn.Codex)
		}
	}
	if active := d.turn.Failure.ActiveLimit; d.turn.Credits != (turn.Credits{}) && (active == "" || turn.AccountWide(active)) {
		d.headerReading(turn.Codex)
	}
}

func (d *decoder) accountHeader(name string, f member) bool {
	switch name {
	case "codex_active_limit":
		d.turn.Failure.ActiveLimit = d.text(f, field.Identifier)
	case "codex_plan_type":
		if d.turn.Plan == "" {
			d.plan(f)
		}
	case "codex_rate_limit_reached_type":
		d.turn.Failure.Reason = d.text(f, field.Word)
	case "codex_promo_message", "codex_promo_campaign_id", "request_id", "oai_request_id":
	default:
		key, ok := strings.CutPrefix(name, "codex_credits_")
		return ok && d.creditsValue(key, f)
	}
	return true
}

func (d *decoder) familyHeader(name string, f member) bool {
	for _, ending := range familyEndings {
		prefix, ok := strings.CutSuffix(name, ending)
		if !ok || !strings.HasSuffix(prefix, "_") {
			continue
		}
		r := d.headerReading(strings.TrimSuffix(prefix, "_"))
		if r == nil {
			return true
		}
		f.key = ending
		switch slot, key, _ := strings.Cut(ending, "_"); {
		case key == "name":
			r.Name = d.text(f, field.Identifier)
		case slot == "secondary":
			d.slotValue(&r.Secondary, key, f)
		case !d.slotValue(&r.Primary, key, f):
			r.PrimaryOverSecondary = d.number(f)
		}
		return true
	}
	return false
}

// headerReading finds or adds the reading of a prefix. The unprefixed headers
// are the main one.
func (d *decoder) headerReading(id string) *turn.Reading {
	main := id == turn.Codex
	for i := range d.turn.Readings {
		if r := &d.turn.Readings[i]; r.Main == main && (main || r.ID == id) {
			return r
		}
	}
	if !field.Word.Allows(id) {
		d.skip(skip.BadIdentifier)
		return nil
	}
	return d.add(turn.Reading{ID: id, Main: main, FromHeaders: true})
}
