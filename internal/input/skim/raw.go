package skim

import "bytes"

// copier keeps the bytes that the cursor passes while Raw runs.
type copier struct {
	copying bool
	copied  []byte
	room    int
	mark    []byte // the current piece, from the first byte not yet copied
}

func (c *copier) save(unread []byte) {
	if !c.copying {
		return
	}
	passed := c.mark[:len(c.mark)-len(unread)]
	if c.room -= len(passed); c.room >= 0 {
		c.copied = append(c.copied, passed...)
	}
}

// Raw consumes the next value and appends it to dst as it is spelled. If it is
// longer than limit or broken, Raw gives dst unchanged, and false.
func (c *Cursor) Raw(dst []byte, limit int) ([]byte, bool) {
	c.Peek()
	c.copier = copier{copying: true, copied: dst, room: limit, mark: c.unread}
	c.Skip()
	c.save(c.unread)
	c.copying = false
	if c.room < 0 || c.broken {
		return c.copied[:len(dst)], false
	}
	return c.copied, true
}

// TextLine consumes text that is not JSON, up to a CR, an LF or the end, and
// appends its first limit bytes to dst.
func (c *Cursor) TextLine(dst []byte, limit int) []byte {
	for piece := c.Next(); piece != nil; piece = c.Next() {
		if end := LineEnd(piece); end >= 0 {
			c.unread = piece[end:]
			return append(dst, piece[:min(end, limit-len(dst))]...)
		}
		dst = append(dst, piece[:min(len(piece), limit-len(dst))]...)
	}
	return dst
}

// LineEnd finds the first CR or LF, or gives -1.
func LineEnd(text []byte) int {
	end := bytes.IndexByte(text, '\n')
	if end >= 0 {
		text = text[:end]
	}
	if cr := bytes.IndexByte(text, '\r'); cr >= 0 {
		return cr
	}
	return end
}
