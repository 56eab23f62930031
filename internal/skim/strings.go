package skim

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"
)

// skipString consumes the rest of a string whose opening quote is behind.
func (c *Cursor) skipString() {
	for from := 0; ; {
		piece := c.unread[from:]
		for i := 0; ; i++ {
			n := bytes.IndexByte(piece[i:], '"')
			if n < 0 {
				break
			}
			if i += n; !endsInEscape(piece[:i]) {
				c.unread = piece[i+1:]
				return
			}
		}
		from = 0
		if endsInEscape(piece) {
			from = 1
		}
		if !c.refill() {
			c.fail()
			return
		}
	}
}

func endsInEscape(text []byte) bool {
	i := len(text)
	for i > 0 && text[i-1] == '\\' {
		i--
	}
	return (len(text)-i)&1 == 1
}

// Text consumes the next value. If it is a string, Text appends it to dst,
// unescaped and cut after about limit bytes.
func (c *Cursor) Text(dst []byte, limit int) []byte {
	if !c.Accept('"') {
		c.Skip()
		return dst
	}
	dst, closed := c.unescape(dst, len(dst)+limit)
	if !closed {
		c.skipString()
	}
	return dst
}

// unescape appends from inside a string until it closes or dst has size bytes.
func (c *Cursor) unescape(dst []byte, size int) (_ []byte, closed bool) {
	for len(dst) < size {
		if len(c.unread) == 0 && !c.refill() {
			c.fail()
			return dst, true
		}
		window := c.unread[:min(len(c.unread), size-len(dst))]
		n := plainPrefix(window)
		dst = append(dst, window[:n]...)
		if n == len(window) {
			c.unread = c.unread[n:]
			continue
		}
		c.unread = c.unread[n+1:]
		if window[n] == '"' {
			return dst, true
		}
		dst = c.appendEscaped(dst)
	}
	return dst, false
}

// plainPrefix gives the length of text before its first quote or backslash.
func plainPrefix(text []byte) int {
	// Most runs are shorter than a call to IndexByte is worth.
	const short = 16
	for i, b := range text[:min(len(text), short)] {
		if b == '"' || b == '\\' {
			return i
		}
	}
	if i := bytes.IndexByte(text, '\\'); i >= 0 {
		text = text[:i]
	}
	if i := bytes.IndexByte(text, '"'); i >= 0 {
		return i
	}
	return len(text)
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendEscaped decodes what follows a backslash. Halves of surrogate pairs
// become U+FFFD: nothing that callers keep lies outside ASCII.
func (c *Cursor) appendEscaped(dst []byte) []byte {
	b := c.nextByte()
	if escapes[b] != 0 {
		return append(dst, escapes[b])
	}
	if b == 'u' {
		digits := [4]byte{c.nextByte(), c.nextByte(), c.nextByte(), c.nextByte()}
		var code [2]byte
		if _, err := hex.Decode(code[:], digits[:]); err == nil {
			return utf8.AppendRune(dst, rune(code[0])<<8|rune(code[1]))
		}
	}
	c.fail()
	return dst
}

func (c *Cursor) nextByte() byte {
	if len(c.unread) == 0 && !c.refill() {
		return 0
	}
	b := c.unread[0]
	c.unread = c.unread[1:]
	return b
}

// String is a Source of the text inside a string, so that a second cursor can
// walk JSON that travels in JSON.
type String struct {
	cursor *Cursor
	piece  []byte
	size   int
	closed bool
}

// Pieces start small, since the first few bytes usually settle that the rest
// is of no interest.
const firstPiece, largestPiece = 64, 16 << 10

// Open steps into c's next value, if it is a string. Close must follow.
func (s *String) Open(c *Cursor) bool {
	s.cursor, s.size, s.closed = c, firstPiece, false
	return c.Accept('"')
}

// Next implements Source.
func (s *String) Next() []byte {
	if s.closed {
		return nil
	}
	s.piece, s.closed = s.cursor.unescape(s.piece[:0], s.size)
	s.size = min(2*s.size, largestPiece)
	if len(s.piece) == 0 {
		return nil
	}
	return s.piece
}

// Close skips what is left of the string.
func (s *String) Close() {
	if !s.closed {
		s.cursor.skipString()
	}
}

// Bytes is a Source of a text that is already in memory.
type Bytes []byte

// Next implements Source.
func (b *Bytes) Next() []byte {
	piece := *b
	*b = nil
	if len(piece) == 0 {
		return nil
	}
	return piece
}
