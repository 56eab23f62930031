package frame

import (
	"bytes"
	"time"

	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// Selector turns lines into frames. It reuses its buffers, so a line that does
// not matter costs no allocation. It is not safe for concurrent use.
type Selector struct {
	line   skim.Cursor
	record record
	dull   dullStarts
	text   []byte
	// inside reads the line within a Docker record, or an SSE data line.
	inside *Selector
}

// Reset points the selector at a line. fold, if not nil, is asked whether JSON
// that is still open goes on in the next line.
func (s *Selector) Reset(line skim.Source, fold func() bool) {
	s.line.Reset(line)
	s.line.Fold = fold
}

// More reports whether the line holds another record. It passes over byte order
// marks, the zeros that a crash leaves, and the punctuation of an array of records.
func (s *Selector) More() bool {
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
// time. A reason other than "" says why the rest of the line cannot be used.
func (s *Selector) Next(f *Frame) skip.Reason {
	*f = Frame{}
	if s.line.Peek() == '{' {
		return s.readObject(f)
	}
	return s.readText(f)
}

func (s *Selector) readObject(f *Frame) skip.Reason {
	r := &s.record
	r.read(&s.line, &s.dull)
	switch {
	case s.line.Broken():
		return skip.BadJSON
	case r.enveloped:
		return r.archiveFrame(f)
	case r.dockerized:
		// Docker cuts long lines in pieces, so a bad one here is just noise.
		if s.readInside(f, r.message) != "" || !f.FromLog {
			*f = Frame{FromLog: true}
		}
		return ""
	case r.leveled:
		return logFrame(f, r.timestamp, r.message)
	case r.bare.isReport():
		r.bareFrame(f)
		return ""
	case bytes.Contains(r.bare.kind, []byte(".")): // another Codex event
		return ""
	default:
		return skip.NotARecord
	}
}

// maxText is how much of a line that is not JSON is looked at.
const maxText = 64 << 10

func (s *Selector) readText(f *Frame) skip.Reason {
	s.text = s.line.TextLine(s.text[:0], maxText)
	text := bytes.TrimSpace(s.text)
	if data, ok := bytes.CutPrefix(text, []byte("data:")); ok {
		return s.readInside(f, data)
	}
	if bytes.HasPrefix(text, []byte("event:")) || bytes.HasPrefix(text, []byte(": ")) {
		return ""
	}
	text = withoutDockerPrefix(text)
	if bytes.HasPrefix(text, []byte("{")) {
		return s.readInside(f, text)
	}
	return textLogFrame(f, text)
}

// readInside reads a line that another line wraps, one level deep at most.
func (s *Selector) readInside(f *Frame, line skim.Bytes) skip.Reason {
	if s.inside == nil {
		s.inside = &Selector{}
		s.inside.inside = s.inside
	}
	if s.inside == s {
		return skip.NotARecord
	}
	s.inside.Reset(&line, nil)
	return s.inside.Next(f)
}

// Tick gives a frame that moves log time to t, whatever the minute.
func Tick(t time.Time) *Frame { return &Frame{Kind: turn.Tick, Time: t, Urgent: true} }
