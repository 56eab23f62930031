package frame

import (
	"bytes"
	"time"

	"github.com/quotalog/quotalog/internal/input/applog"
	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// Selector turns lines into frames. It reuses its buffers, so a line that does
// not matter costs no allocation. It is not safe for concurrent use.
type Selector struct {
	line   skim.Cursor
	record record
	// archived is the archive record that gave the last frame, if one did. It may have more.
	archived *record
	text     []byte
	inText   bool
	earlier  earlierLines

	// inner reads a line that this one wraps, and depth counts the selectors around this one.
	inner  *Selector
	depth  int
	source skim.Bytes
}

// Reset points the selector at a line. fold, if not nil, is asked whether JSON
// that is still open goes on in the next line.
func (s *Selector) Reset(line skim.Source, fold func() bool) {
	s.line.Reset(line)
	s.line.Fold, s.archived, s.inText = fold, nil, false
}

func (s *Selector) hasMoreEvents() bool {
	return s.archived != nil && s.archived.told < len(s.archived.payload.events)
}

// More reports whether the line holds another record. It passes over byte order
// marks, the zeros that a crash leaves, and the punctuation of an array of records.
func (s *Selector) More() bool {
	if s.hasMoreEvents() {
		return true
	}
	for brackets := 0; ; {
		switch b := s.line.Peek(); {
		case b == 0, b == 0xEF, b == 0xBB, b == 0xBF, b == ',':
		case (b == '[' || b == ']') && brackets < 2:
			brackets++
		default:
			return b != skim.End
		}
		s.line.Accept(byte(s.line.Peek()))
	}
}

// Next reads a record into f. One that does not matter gives a tick with its
// time. A reason other than "" says why the record cannot be used.
func (s *Selector) Next(f *Frame) skip.Reason {
	*f = Frame{}
	if s.hasMoreEvents() {
		return s.archived.archiveFrame(f)
	}
	if s.archived, s.inText = nil, s.line.Peek() != '{'; s.inText {
		s.text = s.line.TextLine(s.text[:0], maxText)
		return s.readText(f, s.text)
	}
	return s.readObject(f)
}

func (s *Selector) readObject(f *Frame) skip.Reason {
	r := &s.record
	r.read(&s.line)
	switch {
	case s.line.Broken():
		return skip.BadJSON
	case r.isRollout():
		return skip.CodexRollout
	case r.hasDirection, r.hasPayload:
		s.archived = r
		return r.archiveFrame(f)
	case r.hasLevel && r.hasLogger:
		return logFrame(f, r.timestamp, r.message)
	case r.bare.isReport():
		r.bareFrame(f)
		return ""
	case bytes.HasPrefix(r.bare.kind, []byte("response")), bytes.HasPrefix(r.bare.kind, []byte("codex.")): // another Codex event
		return ""
	case len(r.message) > 0:
		return s.readPiece(f, r.timestamp, r.message, r.stderr, !isCutShort(r.message))
	default:
		return skip.NotARecord
	}
}

// readInner reads the first record of a text that a line wraps.
func (s *Selector) readInner(f *Frame, text skim.Bytes) skip.Reason {
	const deepest = 4
	if s.depth == deepest {
		return skip.NotARecord
	}
	if s.inner == nil {
		s.inner = &Selector{depth: s.depth + 1}
	}
	s.inner.source = text
	s.inner.Reset(&s.inner.source, nil)
	reason := s.inner.Next(f)
	s.archived = s.inner.archived
	return reason
}

// StartsAnother reports whether text, which follows an unfinished line, is
// the start of another record and not the rest of that line.
func (s *Selector) StartsAnother(text []byte) bool {
	if end := skim.LineEnd(text); end >= 0 {
		text = text[:end]
	}
	if s.inText && applog.Find(text).Form != applog.Unknown {
		return true
	}
	var c skim.Cursor
	c.Reset(new(skim.Bytes(text)))
	for isObject := c.Enter(); isObject && c.Member(); c.Skip() {
		switch string(c.Key()) {
		case "direction":
			direction := string(c.Text(nil, maxField))
			return direction == toCodex || direction == toServer
		case "logger", "log":
			return true
		}
	}
	return false
}

// Tick gives a frame that moves log time to t, whatever the minute.
func Tick(t time.Time) *Frame { return &Frame{Kind: turn.Tick, Time: t, Urgent: true} }
