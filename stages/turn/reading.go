package turn

import "strings"

// Codex is the family of the account-wide limit.
const Codex = "codex"

// AccountWide reports whether a limit's id is one that upstream uses for [Codex].
func AccountWide(id string) bool {
	return strings.EqualFold(id, Codex) || strings.EqualFold(id, "premium")
}

// wellKnown names the families whose id often comes without a name.
var wellKnown = [...]struct{ id, family string }{
	{"codex_bengalfox", "gpt-5.3-codex-spark"},
	{"base_model_inference", "gpt-reserve"},
}

// FamilyOfID gives the family of a well-known limit id, or "".
func FamilyOfID(id string) string {
	for _, known := range wellKnown {
		if known.id == id {
			return known.family
		}
	}
	return ""
}

// HasOwnLimit reports whether a model, in lower case, is well known to be a family.
func HasOwnLimit(model string) bool {
	for _, known := range wellKnown {
		if known.family == model {
			return true
		}
	}
	return false
}

// Reading is what upstream said about one limit family.
type Reading struct {
	// ID and Name are upstream's, such as "codex_bengalfox" and "GPT-5.3-Codex-Spark".
	ID   string `json:"id,omitzero"`
	Name string `json:"name,omitzero"`
	// Main marks the block that a record gives first, or without a prefix.
	Main   bool   `json:"main,omitzero"`
	Family string `json:"family,omitzero"`
	// FromHeaders tells a failure's snapshot from a codex.rate_limits event.
	FromHeaders bool `json:"from_headers,omitzero"`
	// Polled marks one of a series that comes with or without traffic, and that
	// lacks upstream's word on whether requests are allowed.
	Polled bool `json:"polled,omitzero"`
	// Unchanged marks a polled reading that says what the one before said. It gives no entry.
	Unchanged bool `json:"unchanged,omitzero"`

	Allowed              *bool    `json:"allowed,omitzero"`
	LimitReached         *bool    `json:"limit_reached,omitzero"`
	PrimaryOverSecondary *float64 `json:"primary_over_secondary,omitzero"`
	Primary              Slot     `json:"primary,omitzero"`
	Secondary            Slot     `json:"secondary,omitzero"`
}

// Slots gives the primary slot, then the secondary one.
func (r *Reading) Slots() [2]*Slot { return [2]*Slot{&r.Primary, &r.Secondary} }

// Slot is one of a reading's two places for a window.
type Slot struct {
	// Null marks a slot that upstream gave as empty, rather than left out.
	Null bool `json:"null,omitzero"`
	// Window is "5h", "1d", "7d" or "30d", and empty if the slot holds no window.
	Window string `json:"window,omitzero"`

	UsedPercent       *float64 `json:"used_percent,omitzero"`
	Minutes           *int64   `json:"minutes,omitzero"`
	ResetAt           *int64   `json:"reset_at,omitzero"`
	ResetAfterSeconds *int64   `json:"reset_after_seconds,omitzero"`
}

// HasValues reports whether upstream gave any number in the slot.
func (s *Slot) HasValues() bool {
	return s.UsedPercent != nil || s.Minutes != nil || s.ResetAt != nil || s.ResetAfterSeconds != nil
}

// Vacant reports whether upstream said that there is no window here.
func (s *Slot) Vacant() bool { return s.Null || s.Minutes != nil && *s.Minutes == 0 }

// Credits is what an account can spend once its quota is used up.
type Credits struct {
	Has       *bool    `json:"has,omitzero"`
	Unlimited *bool    `json:"unlimited,omitzero"`
	Balance   *float64 `json:"balance,omitzero"`
}
