package quota

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/stages/turn"
)

// Next gives the row of the account to use for a model. If that row is not
// available, none is, and it is the first to return. It gives nil if no
// account can serve the model at all.
func (s *Snapshot) Next(model string) *Row {
	family := strings.ToLower(model)
	if !isWellKnown(family) && !slices.ContainsFunc(s.Rows, func(r Row) bool { return r.Family == family }) {
		family = turn.Codex
	}
	var best, lockedOut *Row
	for i := range s.Rows {
		r := &s.Rows[i]
		if r.Block != nil && r.Block.Reason == ReasonAuth {
			lockedOut = r
		}
		if r.Family != family {
			continue
		}
		if lockedOut != nil && compareSeats(lockedOut, r) == 0 {
			r = lockedOut
		}
		if best == nil || preference(r, best) < 0 {
			best = r
		}
	}
	return best
}

func preference(a, b *Row) int {
	if a.Available() && b.Available() {
		return cmp.Or(trueFirst(a.State == OK, b.State == OK), cmp.Compare(a.fullest(), b.fullest()))
	}
	return cmp.Or(trueFirst(a.Available(), b.Available()), trueFirst(a.ReturnsAt != 0, b.ReturnsAt != 0), cmp.Compare(a.ReturnsAt, b.ReturnsAt))
}

// fullest gives the highest usage among the row's windows; with none, infinity.
func (r *Row) fullest() float64 {
	used := math.Inf(-1)
	for _, w := range r.Windows {
		if w.Used != nil {
			used = max(used, *w.Used)
		}
	}
	if math.IsInf(used, -1) {
		return math.Inf(1)
	}
	return used
}
