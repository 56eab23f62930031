package scan

import (
	"context"
	"fmt"
	"io"
	"time"
)

// seekStep is how closely Seek finds a time.
const seekStep = 1 << 20

// Seek finds where the records of a gzip file pass a time, without inflating those between. It
// gives the offsets of a record that is earlier and of one that is not, or 0 for
// none. It goes by believed stamps only. Appending later records changes no offset that it has given.
func (f File) Seek(ctx context.Context, t time.Time, believed func(time.Time) bool) (before, after int64) {
	if f.Size <= seekStep || !f.isGzip() {
		return 0, 0
	}
	for passed, step := int64(0), int64(1)<<50; step >= seekStep; step /= 2 {
		switch offset, at := f.recordAfter(ctx, passed+step); {
		case at.IsZero(), !believed(at):
		case at.Before(t):
			passed, before = passed+step, offset
		default:
			after = offset
		}
	}
	return before, after
}

// recordAfter gives the next member's offset and time, if it is near and starts with a record.
func (f File) recordAfter(ctx context.Context, from int64) (offset int64, at time.Time) {
	if from >= f.Size {
		return 0, at
	}
	s := scanners.Get().(*scanner)
	offset = s.members.find(f.Data, from, from+seekStep, f.Size, s.lines.buffer)
	if scanners.Put(s); offset < 0 {
		return 0, at
	}
	if item := First(ctx, f.Part(offset, min(offset+8*seekStep, f.Size))); item != nil && item.Line == 1 {
		at = item.Time
	}
	return offset, at
}

// Part gives the bytes between two offsets as a file. Its lines count from 1, so its name says where it starts.
func (f File) Part(from, to int64) File {
	if from > 0 {
		f.Name = fmt.Sprintf("%s (from byte %d)", f.Name, from)
	}
	f.Data, f.Size, f.base = io.NewSectionReader(f.Data, from, to-from), to-from, f.base+from
	return f
}
