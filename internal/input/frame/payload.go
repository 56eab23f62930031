package frame

import (
	"github.com/quotalog/quotalog/internal/input/skim"
)

// A payload's events wait for the record's timestamp, which comes after them.
// Past these limits, each further one takes the place of the last.
const maxEvents, maxEventBytes = 1024, 4 * maxMember

// payload reads a record's payload: a parsed object, or text that holds a
// WebSocket frame or SSE events.
type payload struct {
	// events has the first event, and the further ones that matter.
	events []event
	// scratch is where a further event is read.
	scratch event

	text        skim.String
	frame, data skim.Cursor
	sse         sseData
}

func (p *payload) reset(outbound bool) {
	if len(p.events) != 1 {
		p.events = make([]event, 1)
	}
	p.events[0].reset(outbound)
}

func (p *payload) read(c *skim.Cursor) {
	if !c.Enter() {
		c.Skip()
		return
	}
	for c.Member() {
		if string(c.Key()) == "text" && p.text.Open(c) {
			p.readText()
			p.text.Close()
		} else {
			p.events[0].member(c)
		}
	}
}

func (p *payload) readText() {
	if p.frame.Reset(&p.text); p.frame.Peek() == '{' {
		p.events[0].read(&p.frame)
		return
	}
	p.sse = sseData{text: &p.frame}
	for e, size := &p.events[0], 0; p.sse.nextEvent(); {
		if p.data.Reset(&p.sse); p.data.Peek() != '{' {
			continue
		}
		if e.read(&p.data); e == &p.scratch && e.matters() {
			size += len(e.body)
			p.keepScratch(size > maxEventBytes)
		}
		e = &p.scratch
		e.reset(false)
	}
}

func (p *payload) keepScratch(tooLarge bool) {
	if last := len(p.events) - 1; last > 0 && (tooLarge || len(p.events) == maxEvents) {
		p.events, p.scratch.oversize = p.events[:last], true
	}
	p.events, p.scratch = append(p.events, p.scratch), event{}
}
