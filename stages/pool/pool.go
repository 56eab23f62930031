// Package pool is the answer: who is blocked, by which window, and until when.
// stages.Pool gives a [Snapshot], and a stage between Track and Describe gets
// snapshots and changes with [SnapshotOf] and [ChangeOf].
package pool

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
)

// State says whether a limit takes requests.
type State string

// The states.
const (
	OK        State = "ok"
	OnCredits State = "on_credits"
	Full      State = "full"
	Blocked   State = "blocked"
	// Paused is the operator's doing.
	Paused State = "paused"
	// Benched is codex-lb's hold on an account that upstream has not blocked.
	Benched State = "benched"
	// Removed is only on the change that ends the block of an account that has left.
	Removed State = "removed"
)

// Snapshot is the pool at one instant. It shares nothing that changes later.
// Times are Unix seconds, and 0 where unknown.
type Snapshot struct {
	Time time.Time `json:"time"`
	// Rows is sorted by account, seat and family, with codex first.
	Rows   []Row  `json:"rows"`
	Totals Totals `json:"totals"`
	// Listed says that the accounts are codex-lb's own list. Otherwise they are
	// only those that the logs have shown, and the pool may well have others.
	Listed bool `json:"listed,omitzero"`
	// Strangers counts the accounts and seats that the logs or the config have,
	// but that list lacks. They have no rows.
	Strangers int `json:"strangers,omitzero"`
	// Misfits are the config's short ids that fit no account, or several.
	Misfits []Misfit `json:"misfits,omitempty"`
}

// Misfit is a short id that names no one account, and so has no effect.
type Misfit struct {
	ID string `json:"id"`
	// Fits lists the ids that start with it: none, or several.
	Fits []string `json:"fits,omitempty"`
}

// Ambiguous reports whether the id fits several accounts, which is an error.
func (m Misfit) Ambiguous() bool { return len(m.Fits) > 0 }

func (m Misfit) String() string {
	if m.Ambiguous() {
		return fmt.Sprintf("the config's id %s fits several accounts (%s); give more of it", m.ID, strings.Join(m.Fits, ", "))
	}
	return fmt.Sprintf("the config's id %s fits no account; only a whole id lists one that is unseen", m.ID)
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
	Windows    []Window `json:"windows,omitempty"`
	Balance    *float64 `json:"balance,omitzero"`
	// HasCredits says that the account has credits to go on with once a window is full.
	HasCredits bool `json:"has_credits,omitzero"`
	// ReturnsAt is when a row that is not available will be again.
	ReturnsAt int64 `json:"returns_at,omitzero"`
	// BenchedUntil is when codex-lb's own hold on the account ends, whatever the state.
	BenchedUntil int64  `json:"benched_until,omitzero"`
	Past         []Span `json:"past,omitempty"`
}

// Window is a quota window.
type Window struct {
	Kind string `json:"kind"`
	// Name is the kind, unless the length is unusual, as in "15m".
	Name       string   `json:"name"`
	Used       *float64 `json:"used,omitzero"`
	Minutes    int64    `json:"minutes,omitzero"`
	ResetAt    int64    `json:"reset_at,omitzero"`
	ReadAt     int64    `json:"read_at"`
	ExhaustsAt int64    `json:"exhausts_at,omitzero"`
	// SizeUSD is what the whole window holds, in codex-lb's estimate of cost, or 0.
	SizeUSD float64 `json:"size_usd,omitzero"`
}

// Totals describes the pool, over family codex.
type Totals struct {
	State       Health `json:"state,omitzero"`
	Accounts    int    `json:"accounts"`
	Available   int    `json:"available"`
	Blocked     int    `json:"blocked"`
	Paused      int    `json:"paused,omitzero"`
	Benched     int    `json:"benched,omitzero"`
	NextResetAt int64  `json:"next_reset_at,omitzero"`
	ExhaustsAt  int64  `json:"exhausts_at,omitzero"`
}

// Add counts an account by its row for family codex.
func (t *Totals) Add(r *Row) {
	t.Accounts++
	switch {
	case r.Available():
		t.Available++
	case r.State == Paused:
		t.Paused++
	case r.State == Benched:
		t.Benched++
	}
	if r.Blocked() {
		t.Blocked++
	}
	if r.ReturnsAt != 0 && (t.NextResetAt == 0 || r.ReturnsAt < t.NextResetAt) {
		t.NextResetAt = r.ReturnsAt
	}
}

// Blocked reports whether the limit has a block, which a paused account can have too.
func (r *Row) Blocked() bool { return r.State == Blocked || r.Block != nil }

// Available reports whether the limit can take a request.
func (r *Row) Available() bool { return r.State.Available() }

// Available reports whether a limit in this state can take a request.
func (s State) Available() bool { return s == OK || s == OnCredits }

// Record wraps s for the next stage.
func (s *Snapshot) Record() slog.Record { return typed.Record(s.Time, s) }

// SnapshotOf gives the snapshot that r carries, or nil.
func SnapshotOf(r slog.Record) *Snapshot { return typed.Value[*Snapshot](r) }

// CompareSeats orders rows by account, then seat.
func CompareSeats(a, b *Row) int {
	return cmp.Or(strings.Compare(a.Account, b.Account), strings.Compare(a.Seat, b.Seat))
}
