package quota

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/stages/turn"
)

func canonicalID(id string) string { return strings.ReplaceAll(strings.ToLower(id), "-", "_") }

func familyName(id, name string) string {
	switch {
	case turn.AccountWide(id), id == "" && (name == "" || turn.AccountWide(name)):
		return turn.Codex
	case name != "":
		// Some events put an id where the name belongs.
		return cmp.Or(turn.FamilyOfID(canonicalID(name)), strings.ToLower(name))
	default:
		return cmp.Or(turn.FamilyOfID(canonicalID(id)), strings.ToLower(id))
	}
}

// NameFamilies gives each of t's readings its family, as far as t alone can
// tell, and leaves one reading a family.
func NameFamilies(t *turn.Turn) {
	if len(t.Readings) == 0 {
		return
	}
	for i := range t.Readings {
		r := &t.Readings[i]
		r.Name = cmp.Or(r.Name, nameOf(t.Readings, r.ID))
		r.Family = cmp.Or(r.Family, familyName(r.ID, r.Name))
	}
	if main := unlabelledMain(t); main != nil {
		model := strings.ToLower(t.Model)
		listed := readingOf(t, model)
		if listed == nil && turn.HasOwnLimit(model) || listed != nil && sameNumbers(main, listed) {
			main.Family = model
		}
	}
	mergeReadings(t)
}

func nameOf(readings []turn.Reading, id string) string {
	for _, r := range readings {
		if id != "" && r.Name != "" && canonicalID(r.ID) == canonicalID(id) {
			return r.Name
		}
	}
	return ""
}

// unlabelledMain gives an event's main block, if nothing says whose it is.
func unlabelledMain(t *turn.Turn) *turn.Reading {
	for i := range t.Readings {
		if r := &t.Readings[i]; r.Main && !r.Polled && r.ID == "" && r.Name == "" && r.Family == turn.Codex {
			return r
		}
	}
	return nil
}

func readingOf(t *turn.Turn, family string) *turn.Reading {
	for i := range t.Readings {
		if t.Readings[i].Family == family {
			return &t.Readings[i]
		}
	}
	return nil
}

// sameNumbers reports whether no slot that both readings give differs.
func sameNumbers(a, b *turn.Reading) bool {
	same := func(x, y *turn.Slot) bool {
		if x.Vacant() || y.Vacant() {
			return (x.Vacant() || !x.HasValues()) && (y.Vacant() || !y.HasValues())
		}
		return agree(x.UsedPercent, y.UsedPercent, 0) && agree(x.Minutes, y.Minutes, 0) && agree(x.ResetAt, y.ResetAt, tolerance)
	}
	return a.Primary.HasValues() == b.Primary.HasValues() && same(&a.Primary, &b.Primary) && same(&a.Secondary, &b.Secondary)
}

// agree reports whether two numbers do not contradict each other.
func agree[N int64 | float64](a, b *N, slack N) bool {
	return a == nil || b == nil || max(*a-*b, *b-*a) <= slack
}

// mergeReadings sorts by family and folds readings of one family into the main one.
func mergeReadings(t *turn.Turn) {
	if len(t.Readings) < 2 {
		return
	}
	slices.SortStableFunc(t.Readings, func(a, b turn.Reading) int {
		return cmp.Or(compareFamilies(a.Family, b.Family), trueFirst(a.Main, b.Main))
	})
	merged := t.Readings[:0]
	for _, r := range t.Readings {
		if len(merged) == 0 || merged[len(merged)-1].Family != r.Family {
			merged = append(merged, r)
			continue
		}
		into := &merged[len(merged)-1]
		into.ID, into.Name = cmp.Or(into.ID, r.ID), cmp.Or(into.Name, r.Name)
		into.Allowed, into.LimitReached = cmp.Or(into.Allowed, r.Allowed), cmp.Or(into.LimitReached, r.LimitReached)
		into.PrimaryOverSecondary = cmp.Or(into.PrimaryOverSecondary, r.PrimaryOverSecondary)
		for i, slot := range into.Slots() {
			if other := r.Slots()[i]; !slot.HasValues() && !slot.Null {
				*slot = *other
			}
		}
	}
	t.Readings = merged
}

// compareFamilies puts codex first, and the rest by name.
func compareFamilies(a, b string) int {
	return cmp.Or(trueFirst(a == turn.Codex, b == turn.Codex), strings.Compare(a, b))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// settleFamilies finishes NameFamilies with the families that the account reported before.
func (a *Account) settleFamilies(t *turn.Turn) {
	if len(t.Readings) == 0 {
		return
	}
	for i := range t.Readings {
		if r := &t.Readings[i]; r.Polled && r.Family == turn.Codex {
			r.Family = a.familyByResets(r)
		} else if r.Name == "" && r.Family == familyName(r.ID, "") {
			r.Family = cmp.Or(a.familyWithID(r.ID), r.Family)
		} else if l := a.find(strings.ToLower(r.ID)); r.Name != "" && l != nil && l.Family != turn.Codex && a.find(r.Family) == nil {
			l.Family = r.Family // it was known only by its id
			slices.SortFunc(a.Limits, func(x, y *Limit) int { return compareFamilies(x.Family, y.Family) })
		}
	}
	if model := a.modelFamily(t.Model); readingOf(t, model) == nil {
		if main := unlabelledMain(t); main != nil {
			main.Family = model
		}
	}
	mergeReadings(t)
}

// familyByResets tells whose numbers a stored codex reading has: codex-lb also
// files those of a model's own limit there, when a turn or a 429 brings them.
func (a *Account) familyByResets(r *turn.Reading) string {
	codex := a.find(turn.Codex)
	for _, l := range a.Limits {
		if codex == nil || l == codex {
			continue
		}
		// Two reports of one reset can differ by the rounding of both.
		if off, used := l.distance(r); used && off <= tolerance {
			if own, _ := codex.distance(r); off+2 < own {
				return l.Family
			}
		}
	}
	return turn.Codex
}

// distance gives how many seconds r's resets are off the limit's, and whether a window is used in both.
func (l *Limit) distance(r *turn.Reading) (seconds int64, used bool) {
	for _, s := range r.Slots() {
		if s.Window == "" || s.ResetAt == nil {
			continue
		}
		i := slices.IndexFunc(l.Windows, func(w Window) bool { return w.Kind == s.Window })
		if i < 0 {
			return farthestReset, false
		}
		w := &l.Windows[i]
		if w.used() == 0 && l.Family != turn.Codex { // the turn has only just started it
			continue
		}
		seconds = max(seconds, w.ResetAt-*s.ResetAt, *s.ResetAt-w.ResetAt)
		used = used || w.used() > 0 && s.UsedPercent != nil && *s.UsedPercent > 0
	}
	return seconds, used
}

func (a *Account) familyWithID(id string) string {
	for _, l := range a.Limits {
		if id != "" && l.ID == canonicalID(id) && turn.FamilyOfID(l.ID) == "" {
			return l.Family
		}
	}
	return ""
}

// modelFamily gives the limit that a model draws on.
func (a *Account) modelFamily(model string) string {
	if model = strings.ToLower(model); turn.HasOwnLimit(model) || a.find(model) != nil {
		return model
	}
	return turn.Codex
}

// whoRefused gives the family whose limit a refusal is about.
func (a *Account) whoRefused(t *turn.Turn) string {
	if id := t.Failure.ActiveLimit; id != "" {
		if name := nameOf(t.Readings, id); name != "" {
			return familyName(id, name)
		}
		return cmp.Or(a.familyWithID(id), familyName(id, ""))
	}
	end, _ := statedEnd(t)
	if l, _ := a.resettingAt(end); l != nil {
		return l.Family
	}
	return a.modelFamily(t.Model)
}
