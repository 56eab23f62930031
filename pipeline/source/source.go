// Package source defines where a run's records come from. quotalog's own
// sources are files and codex-lb's database; a program can supply others.
//
// A source gives records in time order, says up to what time it is complete,
// and keeps its position in a part of the run's [state.State]. The runner in
// package pipeline merges any number of them.
package source

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/state"
)

// Source is an input. It can be opened again, and by two runs at once.
type Source interface {
	// Open gives a reader at the position in the run's state. What cannot be
	// read yet is no error here, but one of the reader's problems.
	Open(ctx context.Context, run Run) (Reader, error)
}

// Run is what a run asks of its sources.
type Run struct {
	// State is never nil.
	State *state.State
	// LogTime is how far an earlier run with this state had come, or zero. A
	// source that has no position in it yet need not give what lies before.
	LogTime time.Time
	// Follow says that there will be more than one Poll.
	Follow bool
	// Since, Lookback and Until, where set, say which records are needed: none
	// before Since, none more than Lookback before the source's newest, and
	// none after Until. A source may give more.
	Since, Until time.Time
	Lookback     time.Duration
	// Sparse says that the run makes no heartbeats, so that it can do without
	// most of the readings that repeat the one before.
	Sparse bool
	// OnSkip is never nil.
	OnSkip func(skip.Notice)
}

// Reader is one run's place in a source. One goroutine calls its methods.
// Between calls, its position in the state covers exactly what it has emitted.
type Reader interface {
	// Poll finds what is there to read now. It is called first, and then ten
	// times a second while following, even if Peek still has a record.
	Poll(ctx context.Context)
	// Peek gives the time of the next record, or false if there is none until
	// the next Poll. It never waits: the zero time asks for a Step at once,
	// which may wait to fetch more.
	Peek() (next time.Time, ok bool)
	// Step emits the next record, or several that share a position, or none. A
	// record is a turn.Turn's, or has a stages.Line. Its only errors are emit's
	// and the context's.
	Step(ctx context.Context, emit func(slog.Record) error) error
	// Progress tells how far the reader has come.
	Progress() Progress
	Close()
}

// Releaser is a reader whose source holds on to records that it could not get
// a second time, as from a pipe.
type Releaser interface {
	// Release says that all that was emitted is delivered, and that the position is saved.
	Release()
}

// Progress is how far a reader has come.
type Progress struct {
	// Complete is the time up to which the last Poll found every record. The
	// merge holds other sources' later records back, and log time stays behind
	// it. While a part of the input cannot be read, it does not move.
	Complete time.Time
	// Unreadable says which parts cannot be read at present, so that an answer
	// may be wrong. Notes are the problems that hide no record.
	Unreadable, Notes []error
	Totals
}

// Totals counts what was read.
type Totals struct {
	// Files counts the reads of a file to its end, and Rows those of a database.
	Files, Lines, Rows int64
	// Bytes of Size were read, both as stored. Size leaves out pipes.
	Bytes, Size int64
	// Unfinished counts the files that end inside a gzip member, as one does
	// while codex-lb writes to it.
	Unfinished int64
	// Newest is the time of the latest record. The runner fills it in.
	Newest time.Time
}

// Add adds other's counts.
func (t *Totals) Add(other Totals) {
	t.Files, t.Lines, t.Rows = t.Files+other.Files, t.Lines+other.Lines, t.Rows+other.Rows
	t.Bytes, t.Size, t.Unfinished = t.Bytes+other.Bytes, t.Size+other.Size, t.Unfinished+other.Unfinished
}

// Horizon gives the latest stamp that is believed while the clock says now.
func Horizon(now time.Time) time.Time { return now.Add(time.Minute).Round(0) }
