// Package skim walks JSON that arrives in pieces, and copies only what its
// caller asks for. General decoders hold a whole string before they pass it,
// and an archive's strings run to 128 MiB.
//
// It checks the structure of the members that it walks. In a value that it
// skips it only pairs quotes and counts brackets, so depth costs nothing, and
// Python's NaN and invalid UTF-8 do no harm.
package skim

import "bytes"

// Source hands out text piece by piece. A piece is valid until the next call.
type Source interface {
	// Next gives a piece that is not empty, or nil at the end.
	Next() []byte
}

// Cursor reads one text. Once it meets a syntax error, it reads nothing more.
type Cursor struct {
	// Fold, if set, is asked whether a value that is still open between two
	// tokens goes on past the end of the source.
	Fold func() bool

	src    Source
	unread []byte
	pieces int
	broken bool
	depth  int
	first  bool // no member of the innermost open object was read yet
	// spellsInHex says that the writer has spelled a quote or a backslash as \u00XX, as .NET does.
	spellsInHex bool
	// key lies in the current piece, or else in longKey.
	key, longKey []byte
	copier
}

// maxKey is longer than any key that a caller compares or keeps.
const maxKey = 256

// Reset points the cursor at the start of src.
func (c *Cursor) Reset(src Source) {
	c.src, c.unread, c.broken, c.depth, c.spellsInHex = src, nil, false, 0, false
}

// Broken reports whether the text had a syntax error, or ended too early.
func (c *Cursor) Broken() bool { return c.broken }

func (c *Cursor) fail() { c.broken, c.unread = true, nil }

// refill replaces the piece, which the caller has used up.
func (c *Cursor) refill() bool {
	if c.broken {
		return false
	}
	c.save(nil)
	c.unread = c.src.Next()
	c.mark = c.unread
	c.pieces++
	return c.unread != nil
}

func (c *Cursor) refillBetweenTokens() bool {
	for !c.refill() {
		if c.broken || c.depth == 0 || c.Fold == nil || !c.Fold() {
			return false
		}
	}
	return true
}

// End is what Peek gives when no text is left.
const End = -1

// Peek gives the next byte that is not white space, or End.
func (c *Cursor) Peek() int {
	if len(c.unread) > 0 && c.unread[0] > ' ' {
		return int(c.unread[0])
	}
	return c.peekPastSpace()
}

func (c *Cursor) peekPastSpace() int {
	for {
		for i, b := range c.unread {
			if b != ' ' && b != '\n' && b != '\r' && b != '\t' {
				c.unread = c.unread[i:]
				return int(b)
			}
		}
		if !c.refillBetweenTokens() {
			return End
		}
	}
}

// Accept consumes the next byte that is not white space, if it is b.
func (c *Cursor) Accept(b byte) bool {
	if c.Peek() != int(b) {
		return false
	}
	c.unread = c.unread[1:]
	return true
}

// Next gives the rest of the text, so that a cursor is a Source too.
func (c *Cursor) Next() []byte {
	if len(c.unread) == 0 && !c.refill() {
		return nil
	}
	piece := c.unread
	c.unread = nil
	return piece
}

// Enter steps into the next value, if it is an object.
func (c *Cursor) Enter() bool {
	if !c.Accept('{') {
		return false
	}
	c.depth++
	c.first = true
	return true
}

// Member steps to the next member of the object, or out of the object at its
// end. The caller must consume the member's value.
func (c *Cursor) Member() bool {
	first := c.first
	c.first = false
	if c.compactMember(first) {
		return true
	}
	separated := first || c.Accept(',')
	if c.Accept('}') { // after a comma too, which hand edits leave
		c.depth--
		return false
	}
	if !separated || c.Peek() != '"' {
		c.fail()
		return false
	}
	c.longKey = c.Text(c.longKey[:0], maxKey)
	c.key = c.longKey
	if !c.Accept(':') {
		c.fail()
	}
	return !c.broken
}

// compactMember is Member for the usual case: no spaces, no escapes, and the
// value's start in the same piece.
func (c *Cursor) compactMember(first bool) bool {
	rest := c.unread
	if !first {
		if len(rest) == 0 || rest[0] != ',' {
			return false
		}
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0] != '"' {
		return false
	}
	end := 1 + plainPrefix(rest[1:])
	if end > maxKey || end+2 >= len(rest) || rest[end] != '"' || rest[end+1] != ':' || rest[end+2] <= ' ' {
		return false
	}
	c.key, c.unread = rest[1:end], rest[end+2:]
	return true
}

// Key gives the current member's key, until its value is consumed.
func (c *Cursor) Key() []byte { return c.key }

// Skip consumes the next value.
func (c *Cursor) Skip() {
	switch c.Peek() {
	case '"':
		c.unread = c.unread[1:]
		c.skipString()
	case '{', '[':
		c.skipContainer()
	case End, ',', ':', '}', ']':
		c.fail()
	default:
		c.skipScalar()
	}
}

// SkipSame consumes the next value if it is spelled exactly like the complete
// object known, which is far cheaper than walking it.
func (c *Cursor) SkipSame(known []byte) bool {
	if len(known) == 0 || known[0] != '{' || !bytes.HasPrefix(c.unread, known) {
		return false
	}
	c.unread = c.unread[len(known):]
	return true
}

// SkipSameUpToStringEnd consumes start and the rest of the string in which it
// ends, if the text goes on exactly like start. The caller vouches that start
// ends in a member's value, inside depth objects, and not within an escape.
func (c *Cursor) SkipSameUpToStringEnd(start []byte, depth int) bool {
	if !c.SkipSame(start) {
		return false
	}
	c.depth, c.first = c.depth+depth, false
	c.skipString()
	return true
}

// Piece gives what is left of the current piece, and a number that changes when that piece is gone.
func (c *Cursor) Piece() (unread []byte, number int) { return c.unread, c.pieces }

func (c *Cursor) skipScalar() {
	for {
		for i, b := range c.unread {
			if b <= ' ' || b == ',' || b == ':' || structural[b] {
				c.unread = c.unread[i:]
				return
			}
		}
		if !c.refill() {
			return
		}
	}
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

func (c *Cursor) skipContainer() {
	for outside := c.depth; ; {
		piece, i := c.unread, 0
		for i < len(piece) && !structural[piece[i]] {
			i++
		}
		if i == len(piece) {
			if !c.refillBetweenTokens() {
				c.fail()
				return
			}
			continue
		}
		c.unread = piece[i+1:]
		switch piece[i] {
		case '"':
			c.skipString()
		case '{', '[':
			c.depth++
		default:
			if c.depth--; c.depth == outside {
				return
			}
		}
	}
}
