package skim

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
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
		} else if outer, ok := c.src.(*String); ok && !c.copying {
			outer.skipInnerText()
		}
		if !c.refill() {
			c.fail()
			return
		}
	}
}

func endsInEscape(text []byte) bool { return finalBackslashes(text)&1 == 1 }

func finalBackslashes(text []byte) int {
	i := len(text)
	for i > 0 && text[i-1] == '\\' {
		i--
	}
	return len(text) - i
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
	for rest := c.unread; ; {
		window := rest[:min(len(rest), max(size-len(dst), 0))]
		n := plainPrefix(window)
		dst, rest = append(dst, window[:n]...), rest[n:]
		switch {
		case n < len(window) && rest[0] == '"':
			c.unread = rest[1:]
			return dst, true
		case n < len(window) && len(rest) > 1 && escapes[rest[1]] != 0:
			dst, rest = append(dst, escapes[rest[1]]), rest[2:]
		case n < len(window):
			c.unread = rest[1:]
			dst = c.appendEscaped(dst)
			rest = c.unread
		case len(dst) >= size:
			c.unread = rest
			return dst, false
		case c.refill():
			rest = c.unread
		default:
			c.fail()
			return dst, true
		}
	}
}

// plainPrefix gives the length of text before its first quote or backslash.
// Most runs are too short for IndexByte to pay, so it starts 8 bytes at a time.
func plainPrefix(text []byte) int {
	const ones, highs, short = 0x0101010101010101, 0x8080808080808080, 64
	i := 0
	for ; i+8 <= len(text) && i < short; i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		quotes, slashes := word^ones*'"', word^ones*'\\'
		// The lowest zero byte is the lowest to borrow into its high bit.
		if found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for _, stop := range [...]byte{'"', '\\'} {
		if n := bytes.IndexByte(text[i:], stop); n >= 0 {
			text = text[:i+n]
		}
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
			c.spellsInHex = c.spellsInHex || code == [2]byte{0, '"'} || code == [2]byte{0, '\\'}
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
	// size is that of the next piece, and given that of all so far.
	size, given int
	closed      bool
}

// Pieces start small, since the first few bytes usually settle that the rest
// is of no interest.
const firstPiece, largestPiece = 64, 16 << 10

// longText is enough to show how a writer spells quotes.
const longText = 400

// Open steps into c's next value, if it is a string. Close must follow.
func (s *String) Open(c *Cursor) bool {
	s.cursor, s.size, s.given, s.closed = c, firstPiece, 0, false
	return c.Accept('"')
}

// Next implements Source.
func (s *String) Next() []byte {
	if s.closed {
		return nil
	}
	s.piece, s.closed = s.cursor.unescape(s.piece[:0], s.size)
	s.size, s.given = min(2*s.size, largestPiece), s.given+len(s.piece)
	if len(s.piece) == 0 {
		return nil
	}
	return s.piece
}

// skipInnerText passes over most of a long string within this one, which nobody
// wants, without unescaping it. There an escaped quote follows 3, 7, 11 … backslashes.
func (s *String) skipInnerText() {
	if s.closed || s.given < longText || s.cursor.spellsInHex {
		return
	}
	c := s.cursor
	for end := 0; ; end++ {
		n := bytes.IndexByte(c.unread[end:], '"')
		if end += n; n < 0 {
			end = len(c.unread)
		}
		if backslashes := finalBackslashes(c.unread[:end]); n < 0 || backslashes%4 != 3 {
			c.unread, s.size = c.unread[end-backslashes:], firstPiece
			return
		}
	}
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
