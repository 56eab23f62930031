package frame

import (
	"github.com/quotalog/quotalog/internal/input/skim"
)

// carrier opens a payload: a parsed object, or text that holds a WebSocket
// frame or an SSE block.
type carrier struct {
	text        skim.String
	frame, data skim.Cursor
	block       sseData
}

func (p *carrier) read(c *skim.Cursor, e *event) {
	if !c.Enter() {
		c.Skip()
		return
	}
	for c.Member() {
		if string(c.Key()) == "text" && p.text.Open(c) {
			p.readText(e)
			p.text.Close()
		} else {
			e.member(c)
		}
	}
}

func (p *carrier) readText(e *event) {
	c := &p.frame
	c.Reset(&p.text)
	if c.Peek() != '{' {
		p.block = sseData{text: c}
		c = &p.data
		c.Reset(&p.block)
	}
	if !c.Enter() {
		return
	}
	for !e.settled && c.Member() {
		e.member(c)
	}
	e.broken = c.Broken()
}

// sseData is a Source of the data lines in an SSE block.
type sseData struct {
	text   skim.Source
	unread []byte
	// matched is how much of "data:" the current line starts with, or -1.
	matched int
}

const dataField = "data:"

func (s *sseData) Next() []byte {
	for {
		if len(s.unread) == 0 {
			if s.unread = s.text.Next(); s.unread == nil {
				return nil
			}
		}
		if s.matched >= 0 && s.matched < len(dataField) {
			if s.unread[0] == dataField[s.matched] {
				s.unread = s.unread[1:]
				s.matched++
				continue
			}
			s.matched = -1
		}
		piece, isData := s.unread, s.matched > 0
		if end := skim.LineEnd(piece); end >= 0 {
			piece, s.matched = piece[:end+1], 0
		}
		s.unread = s.unread[len(piece):]
		if isData {
			return piece
		}
	}
}
