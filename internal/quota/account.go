package quota

import (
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

	// Member and Handle are what codex-lb holds of the account, if it is known to.
	Member turn.Member `json:"member,omitzero"`
	Handle string      `json:"handle,omitzero"`
	// Last429 is the time of the latest refusal or throttle that was reported as such.
	Last429 time.Time `json:"last_429,omitzero"`
	// Inferred says that only its hold has told of the latest refusal.
	Inferred bool `json:"inferred,omitzero"`
	// LiftableAt is the time of the first reading after the hold, and HoldKept
	// says that a request has passed the account over since.
	LiftableAt   int64  `json:"liftable_at,omitzero"`
	HoldKept     bool   `json:"hold_kept,omitzero"`
	Unauthorized streak `json:"unauthorized,omitzero"`

	// summary saves a look into the pool's Summaries.
	summary summary
}

func (a *Account) find(family string) *Limit {
	for _, l := range a.Limits {
		if l.Family == family {
			return l
		}
	}
	return nil
}

// limit finds or adds a family, or gives nil if there are too many.
func (a *Account) limit(family string) *Limit {
	if l := a.find(family); l != nil || len(a.Limits) >= field.MaxFamilies && family != turn.Codex {
		return l
	}
	i, _ := slices.BinarySearchFunc(a.Limits, family, func(l *Limit, family string) int { return compareFamilies(l.Family, family) })
	a.Limits = slices.Insert(a.Limits, i, &Limit{Family: family})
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
	if found && t.Seat != "" {
		return seats[i], ""
	}
	switch fit := p.candidates(seats, t); {
	case found && (len(fit) == 0 || fit[0] == seats[i]):
		return seats[i], ""
	case len(fit) == 1 && t.Seat == "":
		return fit[0], ""
	case len(fit) == 1 && len(seats) == 1 && fit[0].Seat == "":
		fit[0].Seat = t.Seat
		p.regroup()
		return fit[0], ""
	case len(fit) > 1 && t.Seat == "":
		return onlyRecent(fit, t.Time), ""
	case len(p.Accounts) >= MaxAccounts:
		return nil, skip.TooManyAccounts
	}
	a := &Account{ID: t.Account, Seat: t.Seat}
	p.Accounts = slices.Insert(p.Accounts, from+i, a)
	if len(p.roster.listings) > 0 {
		p.regroup()
	}
	return a, ""
}

// candidates gives the seats that t could belong to, where its own Seat names none.
func (p *Pool) candidates(seats []*Account, t *turn.Turn) []*Account {
	such := func(is func(*Account) bool) []*Account {
		return slices.DeleteFunc(slices.Clone(seats), func(a *Account) bool { return !is(a) })
	}
	if !p.Listed {
		return seats
	}
	members := such(func(a *Account) bool { return a.isMember() && (t.Handle == "" || a.Handle == t.Handle) })
	if len(members) > 0 || t.Member != nil {
		return members
	}
	// An id that the list lacks is a deleted account's, even in a member's workspace.
	return such(p.stranger)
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
