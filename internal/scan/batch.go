// Package scan reads one file, gzip or plain, into batches of frames. It
// inflates the parts of a file in parallel, reads past damage, and says where
// a later read can resume. No line is ever held whole.
package scan

import (
	"github.com/quotalog/quotalog/internal/frame"
	"github.com/quotalog/quotalog/internal/skip"
)

// Position is a place where reading can start: the start of a line and, in a
// gzip file, of a member too.
type Position struct {
	Offset int64 `json:"offset"`
	// Line counts the lines before Offset.
	Line int64 `json:"line"`
}

// Item is a frame or, if Skip is set, the place of something that was skipped.
type Item struct {
	frame.Frame
	Skip   skip.Reason
	Detail string
}

// Batch is the next items of a file, in order.
type Batch struct {
	Items []Item
	// Lines counts the lines read so far, which can go past Safe.
	Lines int64
	Safe  Position
	// HasRecords and HasLog say what kinds of line were seen so far.
	HasRecords, HasLog bool
	// AtEnd marks a file's last batch.
	AtEnd bool
	// Unfinished marks a file that ends inside a gzip member.
	Unfinished bool
	Err        error

	endsChunk bool
}
