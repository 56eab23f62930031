// Package event decodes Codex's quota and error events into a Turn. It is the
// only package that knows their field and header names, so it also notes what
// it does not know.
package event

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

const maxFindings = 64

// Decode fills t from an event's JSON and its envelope's status, and gives the
// reasons for any part that it left out.
func Decode(event string, status int, t *turn.Turn) []skip.Reason {
	d := decoder{turn: t}
	root := gjson.Parse(event)
	switch kind := root.Get("type").Str; kind {
	case "codex.rate_limits":
		d.rateLimits(root)
	case "error", "response.failed", "":
		t.Failure = &turn.Failure{Status: status}
		d.failure(root)
	default:
		d.note(turn.NewEvent, member{key: strings.Clone(kind)}.path())
	}
	return d.skipped
}

type decoder struct {
	turn    *turn.Turn
	skipped []skip.Reason
}

// member is a value with the path that a finding would name.
type member struct {
	gjson.Result
	parent, key string
}

func (f member) path() string {
	key := f.key
	if !field.Word.Allows(key) || strings.HasPrefix(key, "x-") || strings.HasPrefix(key, "x_") {
		key = "(unprintable)"
	}
	if f.parent == "" {
		return key
	}
	return f.parent + "." + key
}

// members calls read on each member of an object.
func (d *decoder) members(object member, path string, read func(member)) {
	if !object.IsObject() {
		d.wrongType(object)
		return
	}
	object.ForEach(func(key, value gjson.Result) bool {
		read(member{value, path, key.Str})
		return true
	})
}

func (d *decoder) note(kind turn.FindingKind, name string) {
	finding := turn.Finding{Kind: kind, Name: name}
	if len(d.turn.Drift) < maxFindings && !slices.Contains(d.turn.Drift, finding) {
		d.turn.Drift = append(d.turn.Drift, finding)
	}
}

func (d *decoder) unknown(f member) { d.note(turn.NewField, f.path()) }

// wrongType notes a value that could not be used, unless it only says "none".
func (d *decoder) wrongType(f member) {
	if f.Type != gjson.Null && f.Raw != `""` {
		d.note(turn.ChangedType, f.path())
	}
}

func (d *decoder) skip(reason skip.Reason) {
	if !slices.Contains(d.skipped, reason) {
		d.skipped = append(d.skipped, reason)
	}
}

// scalar gives a string's content, or any other value as it is spelled.
func (f member) scalar() string {
	if f.Type == gjson.String {
		return strings.TrimSpace(f.Str)
	}
	return f.Raw
}

func (d *decoder) number(f member) *float64 {
	text := f.scalar()
	n, err := strconv.ParseFloat(text, 64)
	// Past 2^53 whole numbers are no longer exact; NaN fails this test too.
	if err != nil || !(math.Abs(n) < 1<<53) || strings.ContainsAny(text, "xX_") {
		d.wrongType(f)
		return nil
	}
	return &n
}

func (d *decoder) integer(f member) *int64 {
	if n := d.number(f); n != nil {
		return new(int64(*n))
	}
	return nil
}

func (d *decoder) boolean(f member) *bool {
	switch text := f.scalar(); {
	case strings.EqualFold(text, "true"):
		return new(true)
	case strings.EqualFold(text, "false"):
		return new(false)
	}
	d.wrongType(f)
	return nil
}

// text gives a copy of a string that fits the type, so that the event can be freed.
func (d *decoder) text(f member, t field.Type) string {
	if text := f.scalar(); (f.Type == gjson.String || f.Type == gjson.Number) && t.Allows(text) {
		return strings.Clone(text)
	}
	d.wrongType(f)
	return ""
}

func (d *decoder) plan(f member) {
	f.Str = strings.ToLower(f.Str)
	if plan := d.text(f, field.Word); plan != "" {
		d.turn.Plan = plan
	}
}

// add makes room for one more family's reading, or gives nil.
func (d *decoder) add(r turn.Reading) *turn.Reading {
	if len(d.turn.Readings) >= field.MaxFamilies && !r.Main {
		d.skip(skip.TooManyFamilies)
		return nil
	}
	d.turn.Readings = append(d.turn.Readings, r)
	return &d.turn.Readings[len(d.turn.Readings)-1]
}

// slotValue reads one of a window's numbers, and reports whether it knew the key.
func (d *decoder) slotValue(s *turn.Slot, key string, f member) bool {
	switch key {
	case "used_percent":
		s.UsedPercent = d.number(f)
	case "window_minutes":
		s.Minutes = d.integer(f)
	case "reset_at":
		s.ResetAt = d.integer(f)
	case "reset_after_seconds":
		s.ResetAfterSeconds = d.integer(f)
	default:
		return false
	}
	return true
}

// creditsValue reads one fact about credits, and reports whether it knew the key.
func (d *decoder) creditsValue(key string, f member) bool {
	switch c := &d.turn.Credits; key {
	case "has_credits":
		c.Has = d.boolean(f)
	case "unlimited":
		c.Unlimited = d.boolean(f)
	case "balance":
		c.Balance = d.number(f)
	default:
		return false
	}
	return true
}
