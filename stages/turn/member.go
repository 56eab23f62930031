package turn

// Standing says whether codex-lb routes to an account.
type Standing string

// The standings.
const (
	Active Standing = "active"
	// Paused is the operator's doing.
	Paused Standing = "paused"
	// LockedOut needs a new login or a reactivation.
	LockedOut Standing = "locked_out"
	// Held is codex-lb's answer to a 429, which may have been a mere throttle.
	Held Standing = "held"
	// Removed has left the pool.
	Removed Standing = "removed"
)

// Member is what codex-lb holds of an account. Times are Unix seconds, or 0.
type Member struct {
	Standing Standing `json:"standing"`
	// HeldUntil is upstream's reset, or codex-lb's guess at it.
	HeldUntil int64 `json:"held_until,omitzero"`
	// RefusedAt is the time of the latest 429.
	RefusedAt int64 `json:"refused_at,omitzero"`
}
