package frame

import (
	"bytes"
	"cmp"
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
// object is an archive envelope, a JSON log line, Docker's wrapper or a bare event.
type record struct {
	enveloped, leveled, dockerized bool

	account, direction, requestID, timestamp, transport []byte
	status, message                                     []byte
	headers                                             *headers
	recent                                              recent[headers]

	payload, bare event
	carrier
}

// read consumes an object. With dull, it takes and learns shortcuts.
func (r *record) read(c *skim.Cursor, dull *dullStarts) {
	r.enveloped, r.leveled, r.dockerized, r.headers = false, false, false, nil
	r.account, r.direction, r.requestID = r.account[:0], r.direction[:0], r.requestID[:0]
	r.timestamp, r.transport, r.status, r.message = r.timestamp[:0], r.transport[:0], r.status[:0], r.message[:0]
	r.bare.reset(false)
	r.payload.reset(false)
	line, pieces := c.Piece()
	if dull != nil && dull.skip(c) {
		r.assumeDull()
	} else {
		c.Enter()
	}
	for c.Member() {
		switch string(c.Key()) {
		case "account_id":
			r.account = c.Text(r.account[:0], maxField)
		case "direction":
			r.enveloped = true
			r.direction = c.Text(r.direction[:0], maxField)
		case "headers":
			r.headers = readHeaders(c, &r.recent)
		case "payload":
			r.enveloped = true
			r.payload.reset(string(r.direction) == toServer)
			payload, _ := c.Piece()
			r.carrier.read(c, &r.payload)
			if _, now := c.Piece(); dull != nil && now == pieces && r.isDull() {
				dull.learn(line, payload, r.payload.kind)
			}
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
			r.leveled = true
			c.Skip()
		case "log":
			r.dockerized = true
			fallthrough
		case "message":
			r.message = c.Text(r.message[:0], maxText)
		default:
			r.bare.member(c)
		}
	}
}

func (r *record) archiveFrame(f *Frame) skip.Reason {
	var ok bool
	if f.Time, ok = parseTime(r.timestamp); !ok {
		return skip.BadTimestamp
	}
	e := &r.payload
	switch {
	case bytes.EqualFold(r.direction, []byte(toCodex)):
		switch {
		case e.broken:
			return skip.BadJSON
		case string(e.kind) == completed:
			f.Kind = turn.Completion
		case e.isReport(), len(e.kind) == 0 && r.statusCode() >= 400:
			f.Kind, f.Body, f.Oversize, f.Status = turn.Report, e.json(), e.oversize, r.statusCode()
		}
	case bytes.EqualFold(r.direction, []byte(toServer)):
		if !e.broken && e.isRequest() {
			f.Kind, f.Model, f.Prewarm = turn.Request, string(e.model), string(e.generate) == "false"
		}
	default:
		return skip.BadDirection
	}
	if f.Kind != turn.Tick {
		r.identify(f)
	}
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
