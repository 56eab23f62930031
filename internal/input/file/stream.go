package file

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/stages/turn"
)

// batches is a file that is being read.
type batches interface {
	Next() scan.Batch
	Close()
}

// stream is one pass's read of a file or of standard input.
type stream struct {
	// name is for messages, and input tells whose clock stamped the records.
	name, input string
	// earliest is a time that none of its records precedes.
	earliest time.Time
	rank     int
	open     func(context.Context) (batches, error)
	cursor   *cursor
	// disk is nil for standard input.
	disk *diskRead
	// reading is nil until the start, since thousands of streams may wait for theirs.
	*reading
}

// reading is how far a stream has come.
type reading struct {
	batches batches
	err     error
	batch   scan.Batch
	// items is what is left of the batch, and head the time of its first.
	items []scan.Item
	head  time.Time
	// horizon is the latest stamp that was believed when the batch came.
	horizon time.Time
	// before is the cursor as of the opening, which tells old items from new.
	before cursor
	// counted is how many of the file's lines the totals include.
	counted             int64
	fetched, hasRecords bool
	held                []heldSkip
}

func (s *stream) start(ctx context.Context) {
	if s.reading == nil {
		s.reading = &reading{}
		s.batches, s.err = s.open(ctx)
		s.use(s.cursor)
	}
}

func (s *stream) use(c *cursor) { s.cursor, s.before, s.counted = c, *c, c.Done }

func (s *stream) close() {
	if s.reading != nil && s.batches != nil {
		s.batches.Close()
		s.batches = nil
	}
	if s.disk != nil {
		s.disk.close()
	}
}

// fetch gets the stream's next batch, and reports whether there was one.
func (r *reader) fetch(ctx context.Context, s *stream) bool {
	if s.fetched {
		r.finishBatch(s)
	}
	if s.err != nil || s.batch.AtEnd {
		r.finishStream(s)
		return false
	}
	s.batch, s.fetched = s.batches.Next(), true
	if s.disk != nil && !r.identify(ctx, s) {
		r.pass.again = true
		return false
	}
	if s.batch.AtEnd {
		s.close() // many small files may wait in the merge at once
	}
	s.items, s.horizon = s.batch.Items, source.Horizon(time.Now())
	s.hasRecords, s.cursor.IsLog = s.hasRecords || s.batch.HasRecords, s.cursor.IsLog || s.batch.HasLog
	r.releaseSkips(s)
	s.findHead()
	return true
}

// longAgo is the place in the merge of an item that has no time to go by.
var longAgo = time.Unix(1, 0)

func (s *stream) findHead() {
	if len(s.items) == 0 {
		s.head = time.Time{}
	} else if s.head = s.timeOf(&s.items[0]); s.head.IsZero() || s.head.After(s.horizon) {
		s.head = longAgo // it goes right after the line before it
	}
}

// timeOf gives when an item takes effect. Within a file the later line is the
// later event, even if the clock was set back in between.
func (s *stream) timeOf(item *scan.Item) time.Time {
	if item.Kind != turn.Tick && !item.Time.IsZero() && item.Time.Before(s.cursor.Latest) {
		return s.cursor.Latest.Add(time.Nanosecond)
	}
	return item.Time
}

// emitLine hands on the items of one line, since the cursor counts lines.
func (r *reader) emitLine(s *stream, emit func(slog.Record) error) error {
	line := s.items[0].Line
	for ; len(s.items) > 0 && s.items[0].Line == line; s.items = s.items[1:] {
		item := &s.items[0]
		ahead := item.Time.After(s.horizon)
		if item.Line <= s.before.Done && (ahead || !item.Time.After(s.before.Newest)) {
			continue // the time tells a new record from an old one where a rewrite has shifted the lines
		}
		at := s.timeOf(item)
		if err := r.emitItem(s, item, at, emit); err != nil {
			return err
		}
		s.cursor.Done = line // a rewrite can have left fewer lines than were read before
		if !ahead && item.Time.After(s.cursor.Newest) {
			s.cursor.Newest = item.Time
		}
		if !ahead && s.disk == nil && r.stdin != nil {
			r.marks.noteStdin(item)
		}
		if !ahead && item.Kind != turn.Tick && !at.IsZero() {
			s.cursor.Latest = at
		}
	}
	s.cursor.Done = max(s.cursor.Done, line)
	s.findHead()
	return nil
}

func (r *reader) emitItem(s *stream, item *scan.Item, at time.Time, emit func(slog.Record) error) error {
	switch {
	case item.Skip != "":
		r.skip(s, skip.Notice{Reason: item.Skip, File: item.File, Line: item.Line, Detail: item.Detail})
	case item.FromLog && s.disk != nil && s.disk.file.inFolder:
		if s.cursor.Newest.IsZero() {
			r.run.OnSkip(skip.Notice{Reason: skip.UnnamedLog, File: item.File, Line: item.Line})
		}
	default:
		f := item.Frame // readers of standard input share their items
		f.Input = s.input
		return emit(typed.Record(at, &f))
	}
	return nil
}

func (r *reader) finishBatch(s *stream) {
	b, c := &s.batch, s.cursor
	r.totals.Bytes += max(b.Safe.Offset-c.Offset, 0)
	r.totals.Lines += max(b.Lines, s.counted) - s.counted
	s.counted = max(b.Lines, s.counted)
	c.Position, c.Done = b.Safe, max(c.Done, b.Lines)
}

func (r *reader) finishStream(s *stream) {
	err := cmp.Or(s.err, s.batch.Err)
	if s.fetched {
		r.totals.Files++
	}
	switch {
	case err != nil:
	case len(s.held) > 0:
		err = r.giveUp(s)
	case s.batch.Unfinished:
		r.totals.Unfinished++
	}
	if s.disk != nil {
		s.disk.finish(err)
	}
	switch {
	case errors.Is(err, errReplaced):
		r.pass.again = true
	case err != nil:
		r.report(s.name, explain(s.name, err))
	default:
		r.report(s.name, nil)
	}
}
