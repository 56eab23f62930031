package quota

import (
	"cmp"
	"math"
	"slices"
)

// allowance is a window or a block, measured in turns.
type allowance struct {
	left float64
	// whole is what is left after resetAt, which is 0 for never.
	whole   float64
	resetAt int64
}

// stock is one account's allowances.
type stock struct {
	allowances []allowance
	// drained is how far the supply had drained when they were last right.
	drained float64
}

// room gives how many turns the account can take.
func (s *stock) room() float64 {
	room := math.Inf(1)
	for _, a := range s.allowances {
		room = min(room, a.left)
	}
	return room
}

// reset renews one of the stock's allowances, and gives the room that this adds.
func (s *stock) reset(renewed *allowance, drained float64) float64 {
	spent := -s.room() * math.Expm1(s.drained-drained)
	for i := range s.allowances {
		s.allowances[i].left -= spent
	}
	old := s.room()
	s.drained, renewed.left = drained, renewed.whole
	return s.room() - old
}

// supply is what a pool can still take.
type supply []stock

// drain spends rate turns a second, and gives when none are left, or 0 unless
// that is before horizon. Accounts share the traffic in proportion to their
// room. So all rooms shrink by one factor, e^-drained, and only resets need a step.
func (s supply) drain(rate float64, now, horizon int64) int64 {
	room := 0.0
	for i := range s {
		room += s[i].room()
	}
	if before(horizon, now, room/rate) == 0 {
		return 0
	}
	drained := 0.0
	for _, r := range s.resets(horizon) {
		spent := rate * float64(r.at-now)
		if spent >= room {
			break
		}
		drained -= math.Log1p(-spent / room)
		room += r.stock.reset(r.allowance, drained) - spent
		if now = r.at; math.IsInf(room, 1) {
			return 0
		}
	}
	return before(horizon, now, room/rate)
}

type reset struct {
	at        int64
	stock     *stock
	allowance *allowance
}

func (s supply) resets(horizon int64) []reset {
	resets := make([]reset, 0, 2*len(s))
	for i := range s {
		for j := range s[i].allowances {
			if a := &s[i].allowances[j]; a.resetAt != 0 && a.resetAt < horizon {
				resets = append(resets, reset{a.resetAt, &s[i], a})
			}
		}
	}
	slices.SortFunc(resets, func(a, b reset) int { return cmp.Compare(a.at, b.at) })
	return resets
}
