package quota

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// State says whether a limit takes requests.
type State string

// The states.
const (
	OK        State = "ok"
	OnCredits State = "on_credits"
	Full      State = "full"
	Blocked   State = "blocked"
)

// Snapshot is the pool at one instant. It shares nothing that changes later.
// Times are Unix seconds, and 0 where unknown.
type Snapshot struct {
	Time time.Time `json:"time"`
	// Rows is sorted by account, seat and family, with codex first.
	Rows   []Row  `json:"rows"`
	Totals Totals `json:"totals"`
}

// Row is the state of one family on one account.
type Row struct {
	Account string `json:"account"`
	Seat    string `json:"seat,omitzero"`
	Name    string `json:"name,omitzero"`
	Plan    string `json:"plan,omitzero"`
	Family  string `json:"family"`

	State      State    `json:"state"`
	Reached    bool     `json:"reached,omitzero"`
	ObservedAt int64    `json:"observed_at,omitzero"`
	Block      *Block   `json:"block,omitzero"`
	Windows    []Usage  `json:"windows,omitempty"`
	Balance    *float64 `json:"balance,omitzero"`
	// ReturnsAt is when a row that is not available will be again.
	ReturnsAt int64  `json:"returns_at,omitzero"`
	Past      []Span `json:"past,omitempty"`
}

// Usage is a window as it is shown.
type Usage struct {
	Kind string `json:"kind"`
	// Name is the kind, unless the length is unusual, as in "15m".
	Name       string   `json:"name"`
	Used       *float64 `json:"used,omitzero"`
	Minutes    int64    `json:"minutes,omitzero"`
	ResetAt    int64    `json:"reset_at,omitzero"`
	ReadAt     int64    `json:"read_at"`
	ExhaustsAt int64    `json:"exhausts_at,omitzero"`
}

// Totals describes the pool, over family codex.
type Totals struct {
	Accounts    int   `json:"accounts"`
	Available   int   `json:"available"`
	Blocked     int   `json:"blocked"`
	NextResetAt int64 `json:"next_reset_at,omitzero"`
	ExhaustsAt  int64 `json:"exhausts_at,omitzero"`
}

// Available reports whether the limit can take a request.
func (r *Row) Available() bool { return r.State.available() }

func (s State) available() bool { return s == OK || s == OnCredits }

// Snapshot gives the state at log time.
func (p *Pool) Snapshot() Snapshot {
	s := Snapshot{Time: p.Now, Rows: make([]Row, 0, len(p.Accounts))}
	now := p.Now.Unix()
	var members []member
	add := func(a *Account, l *Limit, listing Listing) {
		row := a.row(l, listing, now)
		s.Rows = append(s.Rows, row)
		if l.Family == turn.Codex {
			s.Totals.count(&row)
			members = append(members, member{l, row.State, row.ReturnsAt})
		}
	}
	for _, a := range p.Accounts {
		listing, listed := p.Roster.lookup(a.ID, a.Seat)
		if listing.Ignore {
			continue
		}
		if listed && a.find(turn.Codex) == nil {
			add(a, &Limit{Family: turn.Codex}, listing)
		}
		for _, l := range a.Limits {
			add(a, l, listing)
		}
	}
	if unseen := p.unseen(); len(unseen) > 0 {
		for _, listing := range unseen {
			add(&Account{ID: listing.ID, Seat: listing.Seat}, &Limit{Family: turn.Codex}, listing)
		}
		slices.SortStableFunc(s.Rows, func(a, b Row) int { return compareSeats(&a, &b) })
	}
	s.Totals.ExhaustsAt = poolExhaustsAt(members, now)
	return s
}

// member is an account's codex limit, as the pool's forecast sees it.
type member struct {
	limit     *Limit
	state     State
	returnsAt int64
}

func compareSeats(a, b *Row) int {
	return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Seat, b.Seat))
}

// unseen gives the listed accounts that have no state.
func (p *Pool) unseen() (listings []Listing) {
	for _, l := range p.Roster {
		_, seats := p.seats(l.ID)
		seen := slices.ContainsFunc(seats, func(a *Account) bool { return l.Seat == "" || a.Seat == "" || a.Seat == l.Seat })
		if !seen && !l.Ignore {
			listings = append(listings, l)
		}
	}
	return listings
}

func (t *Totals) count(r *Row) {
	t.Accounts++
	if r.Available() {
		t.Available++
	}
	if r.State == Blocked {
		t.Blocked++
	}
	if r.ReturnsAt != 0 && (t.NextResetAt == 0 || r.ReturnsAt < t.NextResetAt) {
		t.NextResetAt = r.ReturnsAt
	}
}

func (a *Account) row(l *Limit, listing Listing, now int64) Row {
	l.expireWindows(now)
	r := Row{
		Account: a.ID, Seat: a.Seat, Name: listing.Name, Plan: a.Plan, Family: l.Family,
		State: OK, Reached: l.Reached, Balance: l.Credits.Balance, Past: l.Past,
	}
	if !l.ObservedAt.IsZero() {
		r.ObservedAt = l.ObservedAt.Unix()
	}
	full := l.binding()
	switch b := l.Block; {
	case b != nil:
		r.State, r.Block, r.ReturnsAt = Blocked, new(*b), b.Until
		r.Reached = r.Reached || b.Reason != ReasonAuth
		if b.Until != 0 && full != nil && full.ResetAt > b.Until+tolerance && !usable(l.Credits) {
			r.ReturnsAt = full.ResetAt
		}
	case (full != nil || l.Reached) && usable(l.Credits):
		r.State = OnCredits
	case full != nil:
		r.State, r.ReturnsAt = Full, full.ResetAt
	}
	for i := range l.Windows {
		w := &l.Windows[i]
		u := Usage{Kind: w.Kind, Name: w.name(), Used: w.Used, Minutes: w.Minutes, ResetAt: w.ResetAt, ReadAt: w.ReadAt}
		if r.Available() {
			u.ExhaustsAt = w.exhaustsAt(now)
		}
		r.Windows = append(r.Windows, u)
	}
	return r
}
