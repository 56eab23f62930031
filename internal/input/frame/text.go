package frame

import (
	"bytes"

	"github.com/quotalog/quotalog/internal/input/applog"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// maxText is how much of a line that is not JSON is looked at.
const maxText = 64 << 10

// earlierLines is what a line can need of those before it.
type earlierLines struct {
	// stdout and stderr hold the start of a line that a container runtime cut in pieces.
	stdout, stderr []byte
	// journalTime is that of the current entry of `journalctl -o export`.
	journalTime []byte
	inJournal   bool
}

// Unfinished reports whether a line has begun whose last piece is yet to come.
func (s *Selector) Unfinished() bool {
	return len(s.earlier.stdout)+len(s.earlier.stderr)+len(s.earlier.journalTime) > 0 || s.inner != nil && s.inner.Unfinished()
}

// Forget prepares the selector for another file.
func (s *Selector) Forget() {
	for ; s != nil; s = s.inner {
		s.earlier = earlierLines{}
	}
}

// readText reads a line that is not JSON: SSE, or a line of the application log.
func (s *Selector) readText(f *Frame, text []byte) skip.Reason {
	if data, ok := bytes.CutPrefix(text, []byte("data:")); ok && string(bytes.TrimSpace(data)) != "[DONE]" {
		return s.readInner(f, data)
	}
	if reason, isField := s.readJournalField(f, text); isField {
		return reason
	}
	switch line := applog.Find(text); line.Form {
	case applog.Stamped:
		return logFrame(f, line.Stamp, line.Text)
	case applog.Bare:
		*f = Frame{Kind: applog.Kind(line.Text), Time: timeIn(line.Prefix), FromLog: true, Bare: true, Body: string(line.Text)}
		return ""
	case applog.JSON:
		return s.readWrapped(f, line.Prefix, line.Text)
	case applog.Piece, applog.LastPiece:
		return s.readPiece(f, line.Prefix, line.Text, line.Stderr, line.Form == applog.LastPiece)
	}
	for _, sseField := range [...]string{"data:", "event:", "id:", "retry:", ":"} {
		if bytes.HasPrefix(text, []byte(sseField)) {
			return ""
		}
	}
	return skip.NotARecord
}

func logFrame(f *Frame, timestamp, message []byte) skip.Reason {
	var ok bool
	if f.Time, ok = parseTime(timestamp); !ok {
		return skip.BadTimestamp
	}
	f.FromLog = true
	if f.Kind = applog.Kind(message); f.Kind != turn.Tick {
		f.Body = string(message)
	}
	return ""
}

const journalTime = "__REALTIME_TIMESTAMP"

// readJournalField reads a line of `journalctl -o export`, in which each entry
// is a list of NAME=value. It reports false for any other line.
func (s *Selector) readJournalField(f *Frame, text []byte) (_ skip.Reason, isField bool) {
	at := bytes.IndexByte(text[:min(len(text), 65)], '=')
	if at <= 0 || len(bytes.TrimLeft(text[:at], "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")) > 0 {
		return "", false
	}
	switch name, value := string(text[:at]), text[at+1:]; name {
	case journalTime:
		s.earlier.journalTime, s.earlier.inJournal = append(s.earlier.journalTime[:0], value...), true
	case "MESSAGE":
		stamp := s.earlier.journalTime
		s.earlier.journalTime = stamp[:0]
		return s.readPiece(f, stamp, value, false, !isCutShort(value)), true
	}
	return "", s.earlier.inJournal || text[0] == '_'
}

// isCutShort reports whether a wrapped text is only a piece of a line. Docker
// and journald cut at multiples of 16 KiB, and a character cut in two grows a little.
func isCutShort(text []byte) bool {
	const unit, growth = 16 << 10, 16
	return len(text) >= unit && len(text) < maxText && len(text)%unit < growth && text[len(text)-1] != '\n'
}

// readPiece joins the pieces of a line. A later piece may start in a client's
// text, so it must never be read alone.
func (s *Selector) readPiece(f *Frame, prefix, text []byte, stderr, isLast bool) skip.Reason {
	held := &s.earlier.stdout
	if stderr {
		held = &s.earlier.stderr
	}
	if len(*held) > 0 || !isLast {
		text = append(*held, text[:min(len(text), max(maxMember-len(*held), 0))]...)
		if *held = text; !isLast {
			return ""
		}
		*held = nil
	}
	return s.readWrapped(f, prefix, text)
}

// readWrapped reads the line in a wrapper or behind a prefix.
func (s *Selector) readWrapped(f *Frame, prefix, text []byte) skip.Reason {
	if len(bytes.TrimSpace(text)) == 0 {
		return ""
	}
	reason := s.readInner(f, text)
	switch {
	case reason == "" && !f.FromLog && s.archived == nil && f.Kind != turn.Tick:
		return skip.NotARecord // an event that a traceback quotes
	case reason == skip.BadJSON && (len(prefix)+len(text) >= maxText || !bytes.HasPrefix(text, []byte(`{"`))):
		return skip.NotARecord // no damage, but a line that we cut short, or Python's own spelling
	case f.Bare && f.Time.IsZero():
		f.Time = timeIn(prefix)
	}
	return reason
}
