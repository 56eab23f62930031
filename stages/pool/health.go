package pool

import (
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
)

// Health is the state of the whole pool. It is empty while there is no account.
type Health string

// The pool's states. Where several hold, the later one in this list stands.
const (
	Healthy Health = "ok"
	// Low means that a third of the accounts or fewer are available.
	Low Health = "low"
	// RunningDry means that none is forecast to be within six hours.
	RunningDry Health = "running_dry"
	// Empty means that none is now.
	Empty Health = "empty"
)

// Healths lists the pool's states, from the best to the worst.
var Healths = []Health{Healthy, Low, RunningDry, Empty}

// HealthChange is a change of the pool's state.
type HealthChange struct {
	// Snapshot is the pool after it, without rows. Totals.State is the new state.
	Snapshot
	// Was is the state before, and empty if there was none.
	Was        Health `json:"was,omitzero"`
	WasSeconds int64  `json:"was_seconds,omitzero"`
	// FailedRequests counts those that failed for want of an account in that state.
	FailedRequests int64 `json:"failed_requests,omitzero"`
}

// Record wraps c for the next stage.
func (c *HealthChange) Record() slog.Record { return typed.Record(c.Time, c) }

// HealthChangeOf gives the change of the pool's state that r carries, or nil.
func HealthChangeOf(r slog.Record) *HealthChange { return typed.Value[*HealthChange](r) }

// Shift says that an account has joined or left the pool, or that its row for
// family codex has another State, ReturnsAt, Plan, Name or HasCredits. It gives no
// entry. With shifts, a stage can follow the pool without heartbeats.
type Shift struct {
	Time time.Time `json:"time"`
	Row  Row       `json:"row"`
	// Gone marks an account that has left. Only its Account and Seat are sure to be set.
	Gone bool `json:"gone,omitzero"`
	// Listed is as in a Snapshot.
	Listed bool `json:"listed,omitzero"`
}

// Record wraps s for the next stage.
func (s *Shift) Record() slog.Record { return typed.Record(s.Time, s) }

// ShiftOf gives the shift that r carries, or nil.
func ShiftOf(r slog.Record) *Shift { return typed.Value[*Shift](r) }
