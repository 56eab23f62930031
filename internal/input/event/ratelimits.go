package event

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

func (d *decoder) rateLimits(root gjson.Result) {
	main := turn.Reading{Main: true}
	var limitID string
	hasMain := false
	d.members(member{Result: root}, "", func(f member) {
		switch f.key {
		case "plan_type":
			d.plan(f)
		case "rate_limits":
			hasMain = f.IsObject()
			d.limit(&main, f, f.key)
		case "metered_limit_name":
			main.ID = d.text(f, field.Identifier)
		case "limit_id":
			limitID = d.text(f, field.Identifier)
		case "limit_name":
			main.Name = d.text(f, field.Identifier)
		case "code_review_rate_limits":
			d.listedLimit(turn.Reading{ID: "code_review"}, f, f.key)
		case "additional_rate_limits":
			d.additionalLimits(f)
		case "credits":
			d.credits(f)
		case "type", "promo", "sequence_number":
		default:
			d.unknown(f)
		}
	})
	main.ID = cmp.Or(main.ID, limitID)
	if hasMain {
		d.add(main)
	} else if d.turn.Credits != (turn.Credits{}) {
		d.add(turn.Reading{ID: turn.Codex})
	}
}

// additionalLimits takes an object keyed by display name, or an array.
func (d *decoder) additionalLimits(limits member) {
	if !limits.IsObject() && !limits.IsArray() {
		d.wrongType(limits)
		return
	}
	limits.ForEach(func(name, value gjson.Result) bool {
		var r turn.Reading
		if field.Identifier.Allows(name.Str) {
			r.Name = strings.Clone(name.Str)
		}
		d.listedLimit(r, member{value, "", limits.key}, limits.key+".*")
		return true
	})
}

func (d *decoder) listedLimit(r turn.Reading, f member, path string) {
	d.limit(&r, f, path)
	switch {
	case !f.IsObject():
	case r.ID == "" && r.Name == "":
		d.skip(skip.BadIdentifier)
	default:
		d.add(r)
	}
}

func (d *decoder) limit(r *turn.Reading, limit member, path string) {
	d.members(limit, path, func(f member) {
		switch f.key {
		case "allowed":
			r.Allowed = d.boolean(f)
		case "limit_reached":
			r.LimitReached = d.boolean(f)
		case "primary":
			d.slot(&r.Primary, f)
		case "secondary":
			d.slot(&r.Secondary, f)
		case "primary_over_secondary_limit_percent":
			r.PrimaryOverSecondary = d.number(f)
		case "limit_name":
			r.Name = cmp.Or(d.text(f, field.Identifier), r.Name)
		case "metered_feature", "limit_id":
			r.ID = cmp.Or(d.text(f, field.Identifier), r.ID)
		case "rate_limit":
			if limit.key != f.key {
				d.limit(r, f, path)
			}
		case "credits":
			if r.Main {
				d.credits(f)
			}
		case "normal_model_slug":
		default:
			d.unknown(f)
		}
	})
}

func (d *decoder) slot(s *turn.Slot, slot member) {
	s.Null = slot.Type == gjson.Null
	d.members(slot, slot.parent+"."+slot.key, func(f member) {
		if !d.slotValue(s, f.key, f) {
			d.unknown(f)
		}
	})
}

func (d *decoder) credits(credits member) {
	d.members(credits, "credits", func(f member) {
		if !d.creditsValue(f.key, f) {
			d.unknown(f)
		}
	})
}
