package frame

import (
	"bytes"

	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/stages/field"
)

// maxMember bounds what is kept of one event. Real ones are under 4 KiB.
const maxMember = 1 << 20

// event collects the top-level members of a Codex event or request. Only its
// top-level type classifies it, so quoted events are never seen.
type event struct {
	kind, model, generate []byte
	// body is an open JSON object of the members that a report can need.
	body []byte

	outbound bool // known to be a request, which needs no body
	settled  bool // the type says that no other member matters
	hasError bool
	oversize bool
	broken   bool
}

func (e *event) reset(outbound bool) {
	e.kind, e.model, e.generate, e.body = e.kind[:0], e.model[:0], e.generate[:0], append(e.body[:0], '{')
	e.outbound, e.settled, e.hasError, e.oversize, e.broken = outbound, false, false, false, false
}

func (e *event) isReport() bool {
	switch string(e.kind) {
	case "codex.rate_limits", "error", "response.failed":
		return true
	case "":
		return e.hasError
	default:
		// A new type of this sort is drift, which the decoder reports.
		return !bytes.HasPrefix(e.kind, []byte("response.")) && field.Word.Allows(string(e.kind)) &&
			(bytes.Contains(e.kind, []byte("_limit")) || bytes.Contains(e.kind, []byte("quota")))
	}
}

func (e *event) isRequest() bool {
	return string(e.kind) == "response.create" || len(e.kind) == 0 && len(e.model) > 0
}

// matters reports whether an event from upstream gives more than a tick.
func (e *event) matters() bool { return e.broken || e.isReport() || string(e.kind) == completed }

// read consumes as much of an object as it needs.
func (e *event) read(c *skim.Cursor) {
	for c.Enter(); !e.settled && c.Member(); {
		e.member(c)
	}
	e.broken = c.Broken()
}

func (e *event) json() string { return string(append(e.body, '}')) }

// member consumes the value of c's current member.
func (e *event) member(c *skim.Cursor) {
	switch key := c.Key(); {
	case e.settled:
		c.Skip()
	case string(key) == "type" && len(e.kind) == 0:
		e.kind = c.Text(e.kind, maxField)
		e.settled = len(e.kind) > 0 && !e.isReport() && !e.isRequest()
		if e.isReport() {
			e.body = append(append(append(appendKey(e.body, []byte("type")), '"'), e.kind...), '"')
		}
	case string(key) == "model":
		e.model = c.Text(e.model[:0], maxField)
	case string(key) == "generate":
		e.generate, _ = c.Raw(e.generate[:0], maxField)
	case e.outbound:
		c.Skip()
	case string(key) == "error":
		e.hasError = c.Peek() == '{'
		e.keepError(c)
	case string(key) == "response":
		e.keepObject(c, func() {
			if string(c.Key()) == "error" {
				e.keepError(c)
			} else {
				c.Skip()
			}
		})
	default:
		e.keep(c)
	}
}

func (e *event) keepError(c *skim.Cursor) { e.keepObject(c, func() { e.keep(c) }) }

// keepObject rebuilds the current member from what keepMember keeps of it.
func (e *event) keepObject(c *skim.Cursor, keepMember func()) {
	if c.Peek() != '{' || len(e.body) > maxMember {
		e.keep(c)
		return
	}
	e.body = append(appendKey(e.body, c.Key()), '{')
	for c.Enter(); c.Member(); {
		keepMember()
	}
	e.body = append(e.body, '}')
}

// keep copies the current member, unless it is a message: those quote prompts.
func (e *event) keep(c *skim.Cursor) {
	if string(c.Key()) == "message" {
		c.Skip()
		return
	}
	// Late members may be the ones that matter, so small ones still fit after a large one.
	const small = 16 << 10
	before, limit := len(e.body), maxMember
	if before > maxMember {
		limit = min(small, 2*maxMember-before)
	}
	var ok bool
	if e.body, ok = c.Raw(appendKey(e.body, c.Key()), limit); !ok {
		e.body, e.oversize = e.body[:before], true
	}
}

// appendKey starts a member. A key that would need escapes is none that we know.
func appendKey(body, key []byte) []byte {
	if body[len(body)-1] != '{' {
		body = append(body, ',')
	}
	body = append(body, '"')
	for _, b := range key {
		if b < ' ' || b == '"' || b == '\\' {
			b = '?'
		}
		body = append(body, b)
	}
	return append(body, '"', ':')
}
