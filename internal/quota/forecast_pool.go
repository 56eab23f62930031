package quota

import (
	"math"
	"slices"
)

// borrowedPoints is the weight of the pool's average in an account's own cost.
const borrowedPoints = 2

// poolExhaustsAt gives when no account would be free, or 0 if none is free now,
// one always will be, or there is too little evidence.
func poolExhaustsAt(members []member, now int64) int64 {
	if !slices.ContainsFunc(members, member.free) {
		return 0
	}
	for i, o := range outlooks {
		rate, horizon := demand(members, i, now)
		if horizon <= now {
			continue
		}
		if at := newSupply(members, o).drain(rate, now, horizon); at != 0 {
			return at
		}
	}
	return 0
}

func (m member) free() bool { return m.state.Available() }

// demand gives the pool's turns a second for outlook i, and the time up to which
// that holds. Accounts that are out count too: their traffic has moved to the rest.
func demand(members []member, i int, now int64) (rate float64, horizon int64) {
	o, all, turns := outlooks[i], watch{From: now}, fading(0)
	for _, m := range members {
		if l := &m.limit.Load; l.From != 0 {
			all = watch{min(all.From, l.From), max(all.To, l.To)}
			turns += l.Turns[i].after(now-l.To, 0, o.memory)
		}
	}
	return all.rate(turns, now, o.memory), min(now+o.length, all.horizon(now, o.length))
}

// averageCosts sums the members' costs, for each kind of window that has moved enough.
func averageCosts(members []member) []cost {
	var sums []cost
	for _, m := range members {
		for _, c := range m.limit.Load.Costs {
			if i := slices.IndexFunc(sums, c.sameKind); i >= 0 {
				sums[i].Points += c.Points
				sums[i].Turns += c.Turns
			} else {
				sums = append(sums, c)
			}
		}
	}
	return slices.DeleteFunc(sums, func(c cost) bool { return c.Points < minPoints || c.Turns == 0 })
}

// appendWindows adds the account's windows, measured in turns.
func (m member) appendWindows(to []allowance, averages []cost, o outlook) []allowance {
	for _, c := range m.limit.Load.Costs {
		i := slices.IndexFunc(averages, c.sameKind)
		if i < 0 || !o.covers(c) {
			continue
		}
		perPoint := (c.Turns + borrowedPoints*averages[i].Turns/averages[i].Points) / (c.Points + borrowedPoints)
		a := allowance{left: 100 * perPoint, whole: 100 * perPoint}
		if w := m.limit.window(c.Kind); w != nil {
			a.left, a.resetAt = (100-w.Pace.Peak)*perPoint, w.ResetAt
		}
		to = append(to, a)
	}
	return to
}

// newSupply gives what the members can still take over an outlook.
func newSupply(members []member, o outlook) supply {
	averages := averageCosts(members)
	// An account that never showed a window is taken for an untouched average one.
	typical := math.Inf(1)
	for _, c := range averages {
		if o.covers(c) {
			typical = min(typical, 100*c.Turns/c.Points)
		}
	}
	s, all := make(supply, len(members)), make([]allowance, 0, 3*len(members))
	for i, m := range members {
		from := len(all)
		switch {
		case usable(m.limit.Credits): // no window stops it
		case len(m.limit.Load.Costs) == 0:
			all = append(all, allowance{left: typical})
		default:
			all = m.appendWindows(all, averages, o)
		}
		if !m.free() {
			all = append(all, allowance{whole: math.Inf(1), resetAt: m.returnsAt})
		}
		s[i].allowances = all[from:]
	}
	return s
}
