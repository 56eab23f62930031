package frame

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// maxField is longer than any valid identifier, so that one cut short fails
// validation later.
const maxField = 256

const (
	toServer  = "codex_to_server"
	toCodex   = "server_to_codex"
	completed = "response.completed"
)

// record holds the members of a line's top-level object, in any order. The
// object is an archive envelope, a JSON log line, a log tool's wrapper around a
// line, or a bare event.
type record struct {
	hasDirection, hasPayload, hasLevel, hasLogger bool

	account, direction, requestID, timestamp, transport, status []byte
	// message is a log line's message, or the line in a wrapper.
	message []byte
	stderr  bool
	headers *headers
	payload payload
	bare    event
	// told counts the payload's events that were made into frames.
	told int

	knownHeaders cache[headers]
	knownStarts  knownStarts
	stamps       lastSecond
}

func (r *record) reset() {
	r.hasDirection, r.hasPayload, r.hasLevel, r.hasLogger, r.stderr, r.headers, r.told = false, false, false, false, false, nil, 0
	r.account, r.direction, r.requestID = r.account[:0], r.direction[:0], r.requestID[:0]
	r.timestamp, r.transport, r.status, r.message = r.timestamp[:0], r.transport[:0], r.status[:0], r.message[:0]
	r.bare.reset(false)
	r.payload.reset(false)
}

// read consumes an object.
func (r *record) read(c *skim.Cursor) {
	r.reset()
	line, pieces := c.Piece()
	if r.knownStarts.skip(c) {
		r.hasDirection, r.direction, r.payload.events[0].settled = true, append(r.direction, toCodex...), true
	} else {
		c.Enter()
	}
	for c.Member() {
		if string(c.Key()) != "payload" {
			r.member(c)
			continue
		}
		r.hasPayload = true
		r.payload.reset(string(r.direction) == toServer)
		payload, _ := c.Piece()
		r.payload.read(c)
		if _, now := c.Piece(); now == pieces && r.needsOnlyItsTime() {
			r.knownStarts.learn(line, payload)
		}
	}
}

// needsOnlyItsTime reports whether the members so far make the line a tick, of a time that is yet to come.
func (r *record) needsOnlyItsTime() bool {
	e := &r.payload.events[0]
	return e.settled && !e.matters() && string(r.direction) == toCodex && len(r.timestamp) == 0
}

func (r *record) member(c *skim.Cursor) {
	switch string(c.Key()) {
	case "account_id":
		r.account = c.Text(r.account[:0], maxField)
	case "direction":
		r.hasDirection = true
		r.direction = c.Text(r.direction[:0], maxField)
	case "headers":
		r.headers = readHeaders(c, &r.knownHeaders)
	case "request_id":
		r.requestID = c.Text(r.requestID[:0], maxField)
	case "status_code":
		r.status, _ = c.Raw(r.status[:0], maxField)
	case "timestamp":
		r.timestamp = c.Text(r.timestamp[:0], maxField)
	case "transport":
		r.transport = c.Text(r.transport[:0], maxField)
	case "extra", "kind", "method", "url":
		c.Skip()
	case "level":
		r.hasLevel = true
		c.Skip()
	case "logger":
		r.hasLogger = true
		c.Skip()
	default:
		r.wrapperMember(c)
	}
}

// wrapperMember knows the keys under which log tools put a line and its time.
// codex-lb's own "message" and "timestamp" come first in its lines, and stand.
func (r *record) wrapperMember(c *skim.Cursor) {
	switch key := string(c.Key()); {
	case len(r.message) == 0 && (key == "message" || key == "log" || key == "line" || key == "MESSAGE" || key == "textPayload"):
		if c.Peek() != '[' {
			r.message = c.Text(r.message, maxText)
			return
		}
		// journald spells a line that has control characters as numbers.
		numbers, _ := c.Raw(nil, 4*maxText)
		_ = json.Unmarshal(numbers, &r.message) // any other array is no line
	case len(r.timestamp) == 0 && (key == "time" || key == journalTime):
		r.timestamp = c.Text(r.timestamp, maxField)
	case key == "stream":
		var name [8]byte
		r.stderr = string(c.Text(name[:0], len(name))) == "stderr"
	default:
		r.bare.member(c)
	}
}

// isRollout spots a line of a session that the Codex CLI saved.
func (r *record) isRollout() bool {
	switch string(r.bare.kind) {
	case "session_meta", "turn_context", "response_item", "event_msg", "compacted":
		return r.hasPayload && !r.hasDirection
	default:
		return false
	}
}

// archiveFrame makes a frame of the payload's next event.
func (r *record) archiveFrame(f *Frame) skip.Reason {
	e, isFirst := &r.payload.events[r.told], r.told == 0
	var ok bool
	if f.Time, ok = r.stamps.parse(r.timestamp); !ok {
		r.told = len(r.payload.events)
		return skip.BadTimestamp
	}
	if r.told++; string(r.direction) != toCodex && !bytes.EqualFold(r.direction, []byte(toCodex)) {
		r.told = len(r.payload.events)
		if !bytes.EqualFold(r.direction, []byte(toServer)) {
			return skip.BadDirection
		}
		if !e.broken && e.isRequest() {
			f.Kind, f.Model, f.Prewarm = turn.Request, string(e.model), string(e.generate) == "false"
			r.identify(f)
		}
		return ""
	}
	switch {
	case e.broken:
		return skip.BadJSON
	case string(e.kind) == completed:
		f.Kind, f.Oversize = turn.Completion, e.oversize && !isFirst
	case e.isReport(), len(e.kind) == 0 && !e.settled && r.statusCode() >= 400:
		f.Kind, f.Body, f.Oversize, f.Status = turn.Report, e.json(), e.oversize, r.statusCode()
	default:
		return ""
	}
	r.identify(f)
	return ""
}

func (r *record) bareFrame(f *Frame) {
	if r.headers != nil && len(r.headers.json) > 0 {
		r.bare.body = append(appendKey(r.bare.body, []byte("headers")), r.headers.json...)
	}
	f.Kind, f.Body, f.Oversize, f.Status = turn.Report, r.bare.json(), r.bare.oversize, r.statusCode()
	f.Account = string(r.account)
	f.Time, _ = parseTime(r.timestamp)
}

func (r *record) statusCode() int {
	status, _ := strconv.Atoi(strings.Trim(string(r.status), `"`))
	return status
}

// identify fills in whose request the frame belongs to.
func (r *record) identify(f *Frame) {
	f.Account, f.RequestID, f.Transport = string(r.account), string(r.requestID), string(r.transport)
	if r.headers != nil {
		seat, hint := r.headers.seatAndHint()
		f.Seat, f.Model = seat, cmp.Or(f.Model, hint)
	}
}
