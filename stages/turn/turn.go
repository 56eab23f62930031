// Package turn defines the one typed shape that WebSocket frames, SSE blocks,
// HTTP bodies, header blocks and log lines all become. It holds identifiers and
// numbers, never conversation. A nil pointer or an empty string means "not
// observed".
//
// A stage between stages.Normalize and stages.Describe gets a record's Turn
// with [Of], and may change it in place.
package turn

import (
	"encoding/json"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
)

// Kind says what a Turn tells of.
type Kind uint8

// The kinds of Turn.
const (
	// Tick only moves log time.
	Tick Kind = iota
	// End is the last tick of an input.
	End
	// Request is the start of a turn.
	Request
	// Completion is its successful end.
	Completion
	// Report holds a failure, readings or both.
	Report
	// Selection says that codex-lb chose the account for a request.
	Selection
	// Membership gives the account's standing in the pool, in Member.
	Membership
	// Census says that the pool is known from now on: it consists of the
	// accounts that Membership turns have named or will name, and no others.
	Census
)

var kindNames = [...]string{"tick", "end", "request", "completion", "report", "selection", "membership", "census"}

func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return "unknown"
}

// Turn is what one record says about one request.
type Turn struct {
	Kind Kind `json:"kind"`
	// Time is when the turn takes effect. It is the record's stamp, unless that
	// lies ahead of the clock or behind an earlier line of its file.
	Time time.Time `json:"time"`
	// Behind is how far the stamp lies before Time.
	Behind time.Duration `json:"behind,omitzero"`
	// Slack is how much later it may really have been, if the stamp was cut short.
	Slack time.Duration `json:"slack,omitzero"`
	// Input names the folder, log or database, since each has a clock of its own.
	Input string `json:"input,omitzero"`
	// Undated marks a bare event, whose Time is borrowed and moves no clock.
	Undated bool `json:"undated,omitzero"`
	// File and Line say where the record was read.
	File string `json:"-"`
	Line int64  `json:"-"`

	Account   string `json:"account,omitzero"`
	Seat      string `json:"seat,omitzero"`
	Alias     string `json:"alias,omitzero"`
	Plan      string `json:"plan,omitzero"`
	RequestID string `json:"request_id,omitzero"`
	Transport string `json:"transport,omitzero"`
	Model     string `json:"model,omitzero"`
	// Handle is codex-lb's own id of the account, which tells seats apart where
	// a record has no Seat. It can hold a hash of an address, so no entry has it.
	Handle string `json:"handle,omitzero"`
	// Started is when the request was sent, if it was seen.
	Started time.Time `json:"started,omitzero"`
	// Prewarm marks a request that does not run the model.
	Prewarm bool `json:"prewarm,omitzero"`

	Failure  *Failure  `json:"failure,omitzero"`
	Readings []Reading `json:"readings,omitempty"`
	Credits  Credits   `json:"credits,omitzero"`
	Member   *Member   `json:"member,omitzero"`
	// Usage is set on the one Turn of each attempt that tells what it used. One
	// that was cancelled is a Report with nothing else.
	Usage *Usage `json:"usage,omitzero"`
	// Drift lists what the record held that quotalog does not understand.
	Drift []Finding `json:"drift,omitempty"`
}

// Stamp gives the time that the record's writer put on it, which its entries
// have and its relative resets count from.
func (t *Turn) Stamp() time.Time { return t.Time.Add(-t.Behind) }

// LogValue prints t as JSON, with its kind by name and without its Handle.
func (t *Turn) LogValue() slog.Value { return slog.AnyValue(printed{t.Kind.String(), fields(*t), nil}) }

// printed hides two of a Turn's fields behind others of their names.
type printed struct {
	Kind string `json:"kind"`
	fields
	Handle *struct{} `json:"handle,omitzero"`
}

type fields Turn

func (p printed) String() string {
	text, _ := json.Marshal(p) // a Turn's numbers are all finite
	return string(text)
}

// Finding is one thing in a record that quotalog does not understand.
type Finding struct {
	Kind FindingKind `json:"kind"`
	Name string      `json:"name"`
}

// FindingKind says what is new about a Finding.
type FindingKind string

// The kinds of Finding.
const (
	NewEvent     FindingKind = "event"
	NewField     FindingKind = "field"
	NewHeader    FindingKind = "header"
	NewErrorCode FindingKind = "error_code"
	NewWindow    FindingKind = "window"
	ChangedType  FindingKind = "type"
)

// Record wraps t for the next stage.
func (t *Turn) Record() slog.Record { return typed.Record(t.Time, t) }

// Of gives the Turn that r carries, or nil.
func Of(r slog.Record) *Turn { return typed.Value[*Turn](r) }
