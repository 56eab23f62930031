package quota

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// MaxAccounts bounds the pool, far above real use.
const MaxAccounts = 10_000

// SeatLength is how much of an installation id names a seat.
const SeatLength = 8

// Account is the state of one seat of a workspace.
type Account struct {
	ID   string `json:"id"`
	Seat string `json:"seat,omitzero"`
	Plan string `json:"plan,omitzero"`
	// Name is the alias that its turns gave. A listing's comes first.
	Name   string    `json:"name,omitzero"`
	SeenAt time.Time `json:"seen_at"`
	// Limits is in the order of compareFamilies.
	Limits []*Limit `json:"limits,omitempty"`
}

func (a *Account) search(family string) (int, bool) {
	return slices.BinarySearchFunc(a.Limits, family, func(l *Limit, family string) int { return compareFamilies(l.Family, family) })
}

func (a *Account) find(family string) *Limit {
	if i, ok := a.search(family); ok {
		return a.Limits[i]
	}
	return nil
}

// limit finds or adds a family, or gives nil if there are too many.
func (a *Account) limit(family string) *Limit {
	i, ok := a.search(family)
	if !ok {
		if len(a.Limits) >= field.MaxFamilies && family != turn.Codex {
			return nil
		}
		a.Limits = slices.Insert(a.Limits, i, &Limit{Family: family})
	}
	return a.Limits[i]
}

// seats gives a workspace's accounts, and where in the pool they start.
func (p *Pool) seats(id string) (int, []*Account) {
	from, _ := slices.BinarySearchFunc(p.Accounts, id, func(a *Account, id string) int { return strings.Compare(a.ID, id) })
	to := from
	for to < len(p.Accounts) && p.Accounts[to].ID == id {
		to++
	}
	return from, p.Accounts[from:to]
}

// account finds or adds the account that t belongs to. It gives nil if that
// cannot be told, or if the pool is full.
func (p *Pool) account(t *turn.Turn) (*Account, skip.Reason) {
	if t.Account == "" {
		return nil, ""
	}
	from, seats := p.seats(t.Account)
	i, found := slices.BinarySearchFunc(seats, t.Seat, func(a *Account, seat string) int { return strings.Compare(a.Seat, seat) })
	switch {
	case found:
		return seats[i], ""
	case len(seats) == 1 && (t.Seat == "" || seats[0].Seat == ""):
		seats[0].Seat = cmp.Or(seats[0].Seat, t.Seat)
		return seats[0], ""
	case len(seats) > 1 && t.Seat == "":
		return onlyRecent(seats, t.Time), ""
	case len(p.Accounts) >= MaxAccounts:
		return nil, skip.TooManyAccounts
	}
	a := &Account{ID: t.Account, Seat: t.Seat}
	p.Accounts = slices.Insert(p.Accounts, from+i, a)
	return a, ""
}

func onlyRecent(seats []*Account, at time.Time) (only *Account) {
	for _, a := range seats {
		if at.Sub(a.SeenAt) > day {
			continue
		}
		if only != nil {
			return nil
		}
		only = a
	}
	return only
}
