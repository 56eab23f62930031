package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// ErrNoRecords marks a file in which no line could be understood.
var ErrNoRecords = errors.New("no line is a record of a codex-lb archive or log, or a Codex event")

// stream is an input while it is merged.
type stream struct {
	*Input
	rank    int
	batches Batches
	batch   scan.Batch
	// items is what is left of the batch.
	items []scan.Item
	// before is the cursor as of the opening, which tells old items from new.
	before Cursor
	// counted is how many of the file's lines the totals include.
	counted               int64
	opened, started, over bool
	hasRecords, hasSkips  bool
}

func (s *stream) open(ctx context.Context) {
	if s.opened {
		return
	}
	s.opened, s.before, s.counted = true, *s.Cursor, s.Cursor.Done
	var err error
	if s.batches, err = s.Open(ctx); err != nil {
		s.Err, s.over = Explain(s.name(), err), true
	}
}

func (s *stream) close() {
	if s.batches != nil {
		s.batches.Close()
	}
}

// head gives the time of the next item. With none at hand it is zero, so that
// the stream is stepped before any other.
func (s *stream) head() time.Time {
	if len(s.items) == 0 {
		return time.Time{}
	}
	return s.items[0].Time
}

// step hands on the stream's next line, or fetches its next batch.
func (m *Merger) step(ctx context.Context, s *stream) (more bool, err error) {
	if len(s.items) > 0 {
		return true, m.passLine(ctx, s)
	}
	if s.started {
		if err := m.finishBatch(s); err != nil {
			return false, err
		}
	}
	if s.over {
		return false, nil
	}
	s.batch = s.batches.Next()
	s.items, s.started, s.over = s.batch.Items, true, s.batch.AtEnd
	s.hasRecords, s.Cursor.IsLog = s.hasRecords || s.batch.HasRecords, s.Cursor.IsLog || s.batch.HasLog
	return true, ctx.Err()
}

func (m *Merger) passLine(ctx context.Context, s *stream) error {
	line := s.items[0].Line
	for ; len(s.items) > 0 && s.items[0].Line == line; s.items = s.items[1:] {
		item := &s.items[0]
		if s.before.passed(item) {
			continue
		}
		if err := m.pass(ctx, s, item); err != nil {
			return err
		}
		if item.Time.After(s.Cursor.Newest) {
			s.Cursor.Newest = item.Time
		}
	}
	s.Cursor.Done = max(s.Cursor.Done, line)
	return nil
}

func (m *Merger) pass(ctx context.Context, s *stream, item *scan.Item) error {
	switch {
	case s.Cursor.IsLog && item.Skip == skip.NotARecord:
		// Banners and tracebacks are normal in an application log.
	case item.Skip != "":
		s.hasSkips = true
		m.OnSkip(skip.Notice{Reason: item.Skip, File: item.File, Line: item.Line, Detail: item.Detail})
	case item.FromLog && s.InFolder:
		if s.Cursor.Newest.IsZero() {
			m.OnSkip(skip.Notice{Reason: skip.UnnamedLog, File: item.File, Line: item.Line})
		}
	case m.Until.IsZero() || !item.Time.After(m.Until):
		r := item.Record()
		if item.Time.After(m.Newest) {
			m.Newest = item.Time
		} else if item.Time.IsZero() {
			r.Time = time.Now()
		}
		return m.Chain.Handle(ctx, r)
	}
	return nil
}

func (m *Merger) finishBatch(s *stream) error {
	b, c := &s.batch, s.Cursor
	m.Bytes += b.Safe.Offset - c.Offset
	m.Lines += max(b.Lines, s.counted) - s.counted
	s.counted = max(b.Lines, s.counted)
	c.Position, c.Done = b.Safe, max(c.Done, b.Lines)
	if b.AtEnd {
		m.Files++
		switch {
		case b.Err != nil:
			s.Err = Explain(s.name(), b.Err)
		case s.hasSkips && !s.hasRecords && c.Newest.IsZero():
			s.Err = fmt.Errorf("%s: %w", skip.Printable(s.name()), ErrNoRecords)
		case b.Unfinished:
			m.Unfinished++
		}
		// A rewrite can leave fewer lines than were read before. A shorter log is a copy under way.
		if b.Err == nil && !c.IsLog {
			c.Done = b.Lines
		}
	}
	if m.OnBatch == nil {
		return nil
	}
	return m.OnBatch()
}
