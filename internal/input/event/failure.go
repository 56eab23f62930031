package event

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/stages/field"
)

// failure reads an error frame, a response.failed event or an HTTP error body.
func (d *decoder) failure(root gjson.Result) {
	d.members(member{Result: root}, "", func(f member) {
		switch f.key {
		case "error":
			d.errorObject(f)
		case "response":
			d.members(f, f.key, d.errorObject)
		case "headers":
			d.headers(f)
		case "type", "sequence_number":
		default:
			d.errorValue(f)
		}
	})
}

func (d *decoder) errorObject(object member) { d.members(object, "error", d.errorValue) }

func (d *decoder) errorValue(f member) {
	switch e := d.turn.Failure; f.key {
	case "type":
		e.Type = d.text(f, field.Word)
	case "code":
		e.Code = cmp.Or(d.text(f, field.Word), e.Code)
	case "status", "status_code":
		if status := d.integer(f); status != nil {
			e.Status = int(*status)
		}
	case "plan_type":
		d.plan(f)
	case "resets_at":
		e.ResetsAt = d.integer(f)
	case "resets_in_seconds":
		e.ResetsInSeconds = d.integer(f)
	case "limit_window_minutes":
		e.WindowMinutes = d.integer(f)
	case "rate_limit_reached_type":
		e.Reason = cmp.Or(d.text(f, field.Word), e.Reason)
	case "param", "eligible_promo":
	default:
		d.unknown(f)
	}
}
