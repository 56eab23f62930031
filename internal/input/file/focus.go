package file

import (
	"context"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/internal/timing"
)

// Focus narrows the hourly files to the times that can still matter. The zero value leaves them to the run.
type Focus struct {
	// Since stands in for the run's, but what lies around each of Also is read all the same.
	Since time.Time
	Also  []time.Time
}

func (focus *Focus) narrows(f *file) bool { return !focus.Since.IsZero() && !f.hour.IsZero() }

// around covers a request before its refusal, and another input's clock.
const around = 2 * time.Minute

// near gives the span of Also that a file can have records of, or zeros.
func (focus *Focus) near(f *file) (first, last time.Time) {
	for _, t := range focus.Also {
		from, to := t.Add(-around), t.Add(around)
		if f.hour.IsZero() || endsBefore(f.hour, from) || !f.earliest().Before(to) {
			continue
		}
		first, last = timing.AtMost(from, first), timing.Later(to, last)
	}
	return first, last
}

// part is a range of a file's bytes. With no To, it reaches to the end.
type part struct {
	From int64 `json:"from,omitzero"`
	To   int64 `json:"to,omitzero"`
}

// partOf gives what a run has to read of a file. A file is known by its first record, so it
// is read whole by a run that follows, and beside what may be a copy that cannot be cut alike.
func (r *reader) partOf(ctx context.Context, f *file, content scan.File) (p part) {
	mayBeCopy := func(other *file) bool {
		return other != f && (other.inFolder && other.hour.IsZero() || sameButForGzip(other.name, f.name))
	}
	if !r.focus.narrows(f) || r.run.Follow || slices.ContainsFunc(r.files, mayBeCopy) {
		return p
	}
	ofItsHour := func(t time.Time) bool { return !t.Before(f.earliest()) && !endsBefore(f.hour, t) }
	first, last := r.focus.near(f)
	if endsBefore(f.hour, r.marks.Cutoff) {
		_, p.To = content.Seek(ctx, last, ofItsHour)
	} else {
		first = timing.AtMost(r.focus.Since, first)
	}
	if first.After(f.hour) {
		p.From, _ = content.Seek(ctx, first, ofItsHour)
	}
	if p.To <= p.From { // the stamps are out of order
		p.To = 0
	}
	return p
}
