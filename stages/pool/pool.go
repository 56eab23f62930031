// Package pool is the answer: who is blocked, by which window, and until when.
// stages.Pool gives a [Snapshot], and a stage between Track and Describe gets
// snapshots and changes with [SnapshotOf] and [ChangeOf].
package pool

import (
	"cmp"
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
	Windows    []Window `json:"windows,omitempty"`
	Balance    *float64 `json:"balance,omitzero"`
	// ReturnsAt is when a row that is not available will be again.
	ReturnsAt int64  `json:"returns_at,omitzero"`
	Past      []Span `json:"past,omitempty"`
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
