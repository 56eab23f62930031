package scan

import (
	"bytes"
	"errors"
	"io"
)

// lines cuts a stream into lines, and hands out each in pieces.
type lines struct {
	input  io.Reader
	buffer []byte
	unread []byte
	// stop is what the input said after the unread bytes.
	stop error
	// taken counts the bytes handed out.
	taken int64
	// count is the number of the current line.
	count int64
	// whole is set once the current line's newline was handed out.
	whole bool
	// crossed is called when a line goes on past the end of a member.
	crossed func()
}

func (l *lines) open(input io.Reader) { l.input, l.unread, l.stop, l.whole = input, nil, nil, true }

func (l *lines) fill() bool {
	for len(l.unread) == 0 && l.stop == nil {
		var n int
		n, l.stop = l.input.Read(l.buffer)
		l.unread = l.buffer[:n]
	}
	return len(l.unread) > 0
}

// begin starts the next line. If there is none, stop says why.
func (l *lines) begin() bool {
	if !l.fill() {
		return false
	}
	l.count++
	l.whole = false
	return true
}

func (l *lines) fillAcrossMembers() bool {
	for !l.fill() {
		if !errors.Is(l.stop, errMemberEnd) {
			return false
		}
		l.crossed()
		l.stop = nil
	}
	return true
}

// Next gives the next piece of the current line.
func (l *lines) Next() []byte {
	if l.whole || !l.fillAcrossMembers() {
		return nil
	}
	piece := l.unread
	if end := bytes.IndexByte(piece, '\n'); end >= 0 {
		piece, l.whole = piece[:end+1], true
	}
	l.unread = l.unread[len(piece):]
	l.taken += int64(len(piece))
	return piece
}

// fold joins the next line to the current one, if it looks like more of a
// pretty-printed value.
func (l *lines) fold() bool {
	return l.whole && l.fill() && bytes.IndexByte([]byte(" \t\r\n\"}]"), l.unread[0]) >= 0 && l.begin()
}

func (l *lines) finish() {
	for l.Next() != nil { //nolint:revive // reading is the effect
	}
}
