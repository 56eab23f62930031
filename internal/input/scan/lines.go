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
	// zerosEnd makes a zero byte end a line too, since a crash leaves zeros in place of its rest.
	zerosEnd, cutByZero bool
	// crossed is called when a line goes on past the end of a member.
	crossed func()
	// startsAnother is asked about the next member then. If that starts a record
	// of its own, the line is interrupted: it stops, and goes on after finish.
	startsAnother func([]byte) bool
	interrupted   bool
}

func (l *lines) open(input io.Reader, zerosEnd bool) {
	l.input, l.unread, l.stop, l.whole, l.zerosEnd = input, nil, nil, true, zerosEnd
}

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
		l.interrupted = l.fill() && l.startsAnother(l.unread)
	}
	return !l.interrupted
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
	if l.zerosEnd {
		if zero := bytes.IndexByte(piece, 0); zero >= 0 {
			piece, l.whole = piece[:zero+1], true
		}
	}
	l.take(len(piece))
	l.cutByZero = l.zerosEnd && piece[len(piece)-1] == 0
	return piece
}

func (l *lines) take(n int) { l.unread, l.taken = l.unread[n:], l.taken+int64(n) }

// skipZeros consumes the run of zeros that ended a line, and gives its length.
func (l *lines) skipZeros() (n int64) {
	if !l.cutByZero {
		return 0
	}
	l.cutByZero, n = false, 1
	for l.fill() && l.unread[0] == 0 {
		run := len(l.unread) - len(bytes.TrimLeft(l.unread, "\x00"))
		l.take(run)
		n += int64(run)
	}
	return n
}

// fold joins the next line to the current one, if it looks like more of a
// pretty-printed value.
func (l *lines) fold() bool {
	return l.whole && !l.cutByZero && l.fill() && bytes.IndexByte([]byte(" \t\r\n\"}]"), l.unread[0]) >= 0 && l.begin()
}

// finish passes the rest of the line, and reports whether it stopped at an interruption.
func (l *lines) finish() (interrupted bool) {
	for l.Next() != nil { //nolint:revive // reading is the effect
	}
	interrupted, l.interrupted = l.interrupted, false
	return interrupted
}
