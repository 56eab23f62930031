package pool

import (
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
)

// The reasons for a block.
const (
	ReasonQuota   = "quota"
	ReasonCredits = "credits"
	ReasonAuth    = "auth"
)

// The ways in which a block ends.
const (
	EndReset   = "reset"
	EndEarly   = "early"
	EndLapsed  = "lapsed"
	EndRemoved = "removed"
)

// Block is a time in which a limit takes no requests, in Unix seconds.
type Block struct {
	Reason string `json:"reason"`
	Since  int64  `json:"since"`
	// Until is 0 while the end is unknown.
	Until int64 `json:"until,omitzero"`
	// Window is the window that blocks, such as "5h", if that is known.
	Window   string `json:"window,omitzero"`
	Refusals int    `json:"refusals,omitzero"`
}

// Span is a block that has ended, in Unix seconds.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Change is the start or the end of a block.
type Change struct {
	Time time.Time `json:"time"`
	// Row is the state after it.
	Row Row `json:"row"`
	// Ending is nil for a start.
	Ending *Ending `json:"ending,omitzero"`
	// Cause is set on the start of a quota block, if it is known.
	Cause *Cause `json:"cause,omitzero"`
}

// Ending tells of a block that is over.
type Ending struct {
	Block
	// How is a value of the field block.end.
	How string `json:"how"`
}

// Record wraps c for the next stage.
func (c *Change) Record() slog.Record { return typed.Record(c.Time, c) }

// ChangeOf gives the change that r carries, or nil.
func ChangeOf(r slog.Record) *Change { return typed.Value[*Change](r) }
