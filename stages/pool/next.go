package pool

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
	if !turn.HasOwnLimit(family) && !slices.ContainsFunc(s.Rows, func(r Row) bool { return r.Family == family }) {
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
		if lockedOut != nil && CompareSeats(lockedOut, r) == 0 {
			r = lockedOut
		}
		if best == nil || preference(r, best) < 0 {
			best = r
		}
	}
	return best
}

func preference(a, b *Row) int {
	groupA, withinA := a.rank()
	groupB, withinB := b.rank()
	return cmp.Or(cmp.Compare(groupA, groupB), cmp.Compare(withinA, withinB))
}

// rank gives the row's group, and its place within that. Lower is better.
func (r *Row) rank() (group int, within float64) {
	switch {
	case r.State == OK:
		return 0, r.fullest()
	case r.Available():
		return 1, r.fullest()
	case r.ReturnsAt != 0:
		return 2, float64(r.ReturnsAt)
	case r.State != Paused:
		return 3, 0
	default:
		return 4, 0
	}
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
