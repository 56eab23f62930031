// Package frame picks, out of codex-lb's lines, the few that matter and the few
// parts of them that matter. Conversation goes no further than this package.
package frame

import (
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/stages/turn"
)

// Frame is what is kept of one line. Its strings are not validated yet.
type Frame struct {
	Kind turn.Kind
	// Time is zero for a bare event.
	Time time.Time
	// Input is the folder or log that File belongs to.
	Input, File string
	Line        int64
	// FromLog marks a line of the application log.
	FromLog bool
	// Bare marks such a line that has no stamp of its own. Its Time is that of
	// its prefix or of a neighbour, if it has any.
	Bare bool
	// Urgent marks a tick that must pass even within one minute.
	Urgent bool
	// Oversize marks an event that lost a member to the size limit.
	Oversize bool

	Account, Seat, RequestID, Transport string
	// Model is the request's own, or the routing hint's on other frames.
	Model   string
	Prewarm bool
	Status  int
	// Body is an event's JSON without its conversation, or a log line's message.
	Body string
}

// InOtherMinute reports whether the minute has changed since t, which is when a tick matters.
func (f *Frame) InOtherMinute(t time.Time) bool {
	return !f.Time.IsZero() && f.Time.Unix()/60 != t.Unix()/60
}

// LogValue tells only where a frame is from, since its strings may be anything.
func (f *Frame) LogValue() slog.Value {
	return slog.GroupValue(slog.String("kind", f.Kind.String()), slog.String("file", f.File), slog.Int64("line", f.Line))
}

// Record wraps f for a stage chain.
func (f *Frame) Record() slog.Record { return typed.Record(f.Time, f) }

// Of gives the frame that r carries, or nil.
func Of(r slog.Record) *Frame { return typed.Value[*Frame](r) }
