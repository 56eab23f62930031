package stages

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var (
	reduceState = state.Declare[requests]("requests", 1)
	handleState = state.Declare[handles]("handles", 1)
)

// Reduce adds to a Turn the account and seat of its handle, and what its request
// said. It reduces its snapshot to one reading for each limit family: codex
// first, the rest by name.
func Reduce(opts Options) pipeline.Stage {
	requests, handles := reduceState.In(opts.State), handleState.In(opts.State)
	return pipeline.Named("reduce", onTurns(func(ctx context.Context, at time.Time, t *turn.Turn, next typed.Next) error {
		handles.resolve(t)
		if !requests.join(t) {
			opts.skip(skip.TooManyRequests, t.File, t.Line)
		}
		quota.NameFamilies(t)
		return next.Pass(ctx, at, t)
	}), "select", "normalize")
}

// handles gives the account and seat of each member, by codex-lb's own id.
type handles map[string]member

type member struct {
	Account string `json:"account"`
	Seat    string `json:"seat,omitzero"`
}

// resolve remembers a member, or adds to another turn whose it is.
func (h *handles) resolve(t *turn.Turn) {
	if t.Handle == "" || t.Member == nil && t.Seat != "" {
		return
	}
	m, known := (*h)[t.Handle]
	if known && t.Seat == "" {
		t.Account, t.Seat = m.Account, m.Seat
	}
	switch {
	case t.Member == nil:
	case t.Member.Standing == turn.Removed:
		delete(*h, t.Handle)
	case *h == nil:
		*h = handles{t.Handle: {t.Account, t.Seat}}
	case known || len(*h) < quota.MaxAccounts:
		(*h)[t.Handle] = member{t.Account, t.Seat}
	}
}

const (
	maxRequests = 100_000
	// A connection lives an hour at most; a turn that began on it gets as long again.
	openLifetime = 2 * time.Hour
	// After its completion, only a straggling frame can still need a request.
	answeredLifetime = time.Minute
)

// requests remembers recent requests, since their answers name no model.
type requests struct {
	// Open is keyed by account and request id: one id can fail over to another account.
	Open map[string]request `json:"open,omitempty"`
	// Unswept counts the requests since expired ones were last dropped.
	Unswept int `json:"unswept,omitzero"`
}

type request struct {
	Started time.Time `json:"started"`
	Expires time.Time `json:"expires"`
	Seat    string    `json:"seat,omitzero"`
	Model   string    `json:"model,omitzero"`
	Prewarm bool      `json:"prewarm,omitzero"`
}

// join remembers a request, or adds to an answer what its request said. It
// reports false if a request had to be left out.
func (r *requests) join(t *turn.Turn) bool {
	if t.RequestID == "" || t.Usage != nil { // a summary of an attempt says it all itself
		return true
	}
	if t.Kind == turn.Request {
		r.sweep(t.Time)
	}
	key := t.Account + " " + t.RequestID
	req, seen := r.Open[key]
	switch {
	case t.Kind == turn.Request && !seen && len(r.Open) >= maxRequests:
		return false
	case t.Kind == turn.Request:
		if r.Open == nil {
			r.Open = map[string]request{}
		}
		r.Open[key] = request{Started: t.Time, Expires: t.Time.Add(openLifetime), Seat: t.Seat, Model: t.Model, Prewarm: t.Prewarm}
	case seen && !req.Expires.Before(t.Time) && (t.Seat == "" || req.Seat == "" || t.Seat == req.Seat):
		t.Seat, t.Model, t.Prewarm = cmp.Or(t.Seat, req.Seat), cmp.Or(req.Model, t.Model), req.Prewarm
		if !req.Started.After(t.Time) {
			t.Started = req.Started
		}
		if t.Kind == turn.Completion {
			req.Expires = t.Time.Add(answeredLifetime)
			r.Open[key] = req
		}
	}
	return true
}

// sweep runs seldom enough to cost each request a constant. It goes by requests'
// times and not by ticks: those of a backlog must outlive a jump of the clock.
func (r *requests) sweep(now time.Time) {
	if r.Unswept++; r.Unswept > len(r.Open)/4 {
		r.Unswept = 0
		maps.DeleteFunc(r.Open, func(_ string, req request) bool { return req.Expires.Before(now) })
	}
}
