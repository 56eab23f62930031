package forecast

// quarter is the length of a slot of demand.
const quarter = 15 * minute

// demand is the pool's traffic by the quarter of an hour.
type demand struct {
	// First is the number of the first slot, counted from 1970.
	First int64        `json:"first,omitzero"`
	Slots packed[slot] `json:"slots,omitempty"`
}

type slot struct {
	Work work
	// Served counts turns, and Failed the requests that found no account.
	Served, Failed uint32
	// Closed is the seconds in which the pool was empty.
	Closed uint16
	// Lead is the seconds before the first turn.
	Lead uint16
}

// open gives the seconds in which the pool could serve.
func (s slot) open() float64 { return float64(max(quarter-int(s.Closed), 0)) }

// at gives slot n, which is empty if there is none.
func (d *demand) at(n int64) slot {
	if i := n - d.First; i >= 0 && i < int64(len(d.Slots)) {
		return d.Slots[i]
	}
	return slot{}
}

// edit gives the slot of a time, and forgets those that lie over keep seconds before it.
func (d *demand) edit(at, keep int64) *slot {
	n := at / quarter
	if old := n - keep/quarter - d.First; old >= int64(len(d.Slots)) || len(d.Slots) == 0 {
		d.First, d.Slots = n, nil
	} else if old > 0 {
		d.First, d.Slots = d.First+old, d.Slots[old:]
	}
	for d.First+int64(len(d.Slots)) <= n {
		d.Slots = append(d.Slots, slot{})
	}
	return &d.Slots[max(n-d.First, 0)]
}

// start gives the time of the first turn from a time on, or 0.
func (d *demand) start(from int64) int64 {
	for n := max(from/quarter, d.First); n < d.First+int64(len(d.Slots)); n++ {
		if s := d.at(n); s.Served > 0 {
			return n*quarter + int64(s.Lead)
		}
	}
	return 0
}

// price gives the mean cost of the turns that had one, between two slots.
func (d *demand) price(from, to int64) float64 {
	var usd, turns float64
	for n := from; n < to; n++ {
		s := d.at(n)
		usd += float64(s.Work.USD)
		turns += float64(s.Served) - float64(s.Work.Unpriced)
	}
	if usd == 0 || turns <= 0 {
		return nominalPrice
	}
	return usd / turns
}

// Clients retry while the pool is empty. It shows as more failures just inside
// an outage than turns just outside it.
const (
	// A smaller surplus than this is within the swings of traffic.
	retriesFrom = 1.5
	// The nearest minutes have to agree, since a burst of demand is no retrying.
	// They show less, because retries take a while to pile up.
	nearRetriesFrom = 1.2
	// minEdgeTurns is the traffic below which a surplus says nothing.
	minEdgeTurns = 10
)

// attempts gives how many failed requests stand for one turn, between two slots.
func (d *demand) attempts(from, to int64) float64 {
	if surplus := d.surplus(from, to, hour); surplus >= retriesFrom && d.surplus(from, to, 0) >= nearRetriesFrom {
		return surplus
	}
	return 1
}

// surplus compares the failures of each slot with the nearest turns, of so many
// seconds, within half an hour. It gives 0 if there are too few.
func (d *demand) surplus(from, to int64, seconds float64) float64 {
	const enough = 4 * minute
	var failed, expected float64
	for n := from; n < to; n++ {
		s := d.at(n)
		if s.Closed == 0 {
			continue
		}
		served, open := float64(s.Served), s.open()
		for away := int64(1); away <= 2 && open < max(seconds, enough); away++ {
			for _, near := range [...]int64{n - away, n + away} {
				if near >= from && near < to {
					served += float64(d.at(near).Served)
					open += d.at(near).open()
				}
			}
		}
		if open >= enough {
			failed += float64(s.Failed)
			expected += served * float64(s.Closed) / open
		}
	}
	if expected < minEdgeTurns {
		return 0
	}
	return failed / expected
}
