package quota

import (
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// A token that has merely expired is refreshed at once, so 401s that go on are a lockout.
const (
	streakRequests = 3
	streakLength   = 5 * time.Minute
	// The log shows no successes, so logged 401s further apart than this are not in a row.
	streakGap = time.Hour
)

// streak is the requests in a row that got 401.
type streak struct {
	Count       int       `json:"count"`
	From        time.Time `json:"from"`
	To          time.Time `json:"to"`
	LastRequest string    `json:"last_request,omitzero"`
}

// lockedOut follows the answers that the account gets, and reports whether t shows a lockout.
func (a *Account) lockedOut(t *turn.Turn) bool {
	s, f := &a.Unauthorized, t.Failure
	switch {
	case f != nil && f.LockedOut:
		return true
	case f != nil && f.Class == turn.Auth:
		if s.Count == 0 || f.Witness == turn.Remark && t.Time.Sub(s.To) > streakGap {
			*s = streak{From: t.Time}
		}
		// A request is tried again at once with a new token. Later, its id is another request's.
		if t.RequestID == "" || t.RequestID != s.LastRequest || t.Time.Sub(s.To) > time.Minute {
			s.Count++
		}
		s.To, s.LastRequest = timing.Later(s.To, t.Time), t.RequestID
		return s.Count >= streakRequests && t.Time.Sub(s.From) >= streakLength
	case s.Count > 0 && authorized(t) && startOf(t).After(s.From):
		*s = streak{}
	}
	return false
}

// authorized reports whether upstream accepted the login of t's request.
func authorized(t *turn.Turn) bool {
	if f := t.Failure; f != nil {
		return f.IsRefusal() || f.Class == turn.Throttle || f.Class == turn.Client
	}
	return t.Kind == turn.Completion || len(t.Readings) > 0 && !t.Readings[0].Polled
}

// selected ends a lockout that only the log told of: codex-lb selects no account that is locked out.
func (l *Limit) selected(t *turn.Turn) transition {
	if b := l.Block; b == nil || b.Reason != pool.ReasonAuth || !b.Logged || !b.predates(t.Time, t.Input) {
		return transition{}
	}
	l.ObservedAt = timing.Later(l.ObservedAt, t.Time)
	return l.succeed(t.Time, t)
}
