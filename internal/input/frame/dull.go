package frame

import (
	"bytes"

	"github.com/quotalog/quotalog/internal/input/skim"
)

// dullStarts remembers how lines that did not matter began, from their first
// byte to the end of their event's type. Nearly every line begins like one
// before it, and comparing is far cheaper than walking.
type dullStarts struct {
	starts recent[[]byte]
	// trial reads a start on its own, to prove that it decides the matter.
	trial     *record
	cursor    skim.Cursor
	completed []byte
	source    skim.Bytes
}

// skip consumes a line up to the end of its payload, if it has a known start.
func (d *dullStarts) skip(c *skim.Cursor) bool {
	const payloadDepth = 2
	if d.starts.find(func(start *[]byte) bool { return c.SkipSameUpToStringEnd(*start, payloadDepth) }) == nil {
		return false
	}
	for c.Member() {
		c.Skip()
	}
	return true
}

// learn takes the start of a line whose event, in payload, was of a dull kind.
func (d *dullStarts) learn(line, payload, kind []byte) {
	const near, longest = 192, 8 << 10
	at := bytes.LastIndex(payload[:min(len(payload), near)], kind)
	end := len(line) - len(payload) + at + len(kind) + len(`\"`)
	if at < 0 || end > min(len(line), longest) || !bytes.HasSuffix(line[:end], []byte(`\"`)) {
		return
	}
	if d.trial == nil {
		d.trial = &record{}
	}
	d.completed = append(append(d.completed[:0], line[:end]...), `"}}`...)
	d.source = d.completed
	d.cursor.Reset(&d.source)
	if d.trial.read(&d.cursor, nil); !d.cursor.Broken() && d.cursor.Peek() == skim.End && d.trial.isDull() {
		start := d.starts.replace()
		*start = append((*start)[:0], line[:end]...)
	}
}

// isDull reports whether the members so far make the line a tick, of a time that is yet to come.
func (r *record) isDull() bool {
	e := &r.payload
	return e.settled && !e.broken && string(e.kind) != completed && string(r.direction) == toCodex && len(r.timestamp) == 0
}

// assumeDull fills in what a known start would have given.
func (r *record) assumeDull() {
	r.enveloped, r.direction = true, append(r.direction, toCodex...)
	r.payload.settled, r.payload.kind = true, append(r.payload.kind, "response.dull"...)
}
