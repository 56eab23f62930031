// Package scan reads one file, gzip or plain, into batches of frames. It
// inflates the parts of a file in parallel, reads past damage, and says where
// a later read can resume. No line is ever held whole.
package scan

import (
	"hash/crc32"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// Position is a place where reading can start: the start of a line and, in a
// gzip file, of a member too.
type Position struct {
	Offset int64 `json:"offset"`
	// Line counts the lines before Offset.
	Line int64 `json:"line"`
	// Anchor is a checksum of the bytes just before Offset, except in a pipe.
	Anchor uint32 `json:"anchor"`
	// LineTime is the time of the last log line before Offset, in Unix
	// microseconds. A line that has none of its own takes it.
	LineTime int64 `json:"line_time,omitzero"`
}

// Holds reports whether the file still has the bytes that led to a position.
func (f *File) Holds(p Position) bool { return p.Offset <= f.Size && f.anchor(p.Offset) == p.Anchor }

func (f *File) anchor(offset int64) uint32 {
	before := make([]byte, min(offset, 256))
	n, _ := f.Data.ReadAt(before, offset-int64(len(before)))
	return crc32.ChecksumIEEE(before[:n])
}

// Item is a frame or, if Skip is set, the place of something that was skipped.
type Item struct {
	frame.Frame
	Skip   skip.Reason
	Detail string
	// AfterStepBack says that the lines' time went back since the item before.
	AfterStepBack bool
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
