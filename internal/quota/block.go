package quota

import (
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

const (
	day = 24 * time.Hour
	// A block with no known end lapses this long after its last evidence.
	lapse, doubtfulLapse = 30 * day, 10 * time.Minute
	// Horizon is how far back a record can lie and still matter: the longest
	// window is a month.
	Horizon  = 32 * day
	maxSpans = 256
)

// Block is a block with the evidence that it rests on.
type Block struct {
	pool.Block
	EvidenceAt time.Time `json:"evidence_at"`
	// LastRequest tells a repeated refusal from a second one at the same time.
	LastRequest string `json:"last_request,omitzero"`
	// Doubtful marks a block that rests only on what may have been throttles.
	Doubtful bool `json:"doubtful,omitzero"`
	// Logged marks a lockout that only the log has told of.
	Logged bool `json:"logged,omitzero"`
	// Pinned marks a lockout that is the account's standing. Nothing else ends it.
	Pinned bool `json:"pinned,omitzero"`
	// Witnesses has the last evidence by each input's clock.
	Witnesses sightings `json:"witnesses,omitempty"`
}

// predates reports whether a request sent at start is news: one that was
// already in flight says nothing about the block. With no block, all are.
func (b *Block) predates(start time.Time, input string) bool {
	return b == nil || start.After(timing.Later(b.EvidenceAt, b.Witnesses.atMost(input)))
}

// noteOutcome takes in the row that sums up the attempt behind the last evidence. That
// dates the evidence by the row's clock too, so what its input says next is in no doubt.
func (b *Block) noteOutcome(t *turn.Turn) {
	if b != nil && t.RequestID != "" && t.RequestID == b.LastRequest && t.Time.Sub(b.EvidenceAt).Abs() <= skew {
		b.Witnesses.noteAgain(b.EvidenceAt, t.Input, t.Time)
	}
}

// deadline gives when and how the block ends if nothing more is heard.
func (b *Block) deadline() (time.Time, string) {
	switch {
	case b.Pinned:
		return never, pool.EndLapsed
	case b.Until != 0:
		return time.Unix(b.Until, 0).UTC(), pool.EndReset
	case b.Doubtful:
		return b.EvidenceAt.Truncate(time.Second).Add(doubtfulLapse), pool.EndLapsed
	default:
		return b.EvidenceAt.Truncate(time.Second).Add(lapse), pool.EndLapsed
	}
}

// evidence is a record's claim that a limit is blocked.
type evidence struct {
	at      time.Time
	input   string
	reason  string
	end     int64
	window  string
	request string
	refusal bool
	// stale marks a refusal whose stated resets are all past.
	stale bool
	// weak evidence does not know the reason well enough to replace another.
	weak     bool
	doubtful bool
	logged   bool
}

// transition is a change of block; the zero value is none.
type transition struct {
	started bool
	ended   *pool.Ending
}

// statedEnd gives the first reset that a refusal states and that lies ahead.
func statedEnd(t *turn.Turn) (end int64, allPast bool) {
	at := t.Stamp().Unix()
	var stated []int64
	if f := t.Failure; f.ResetsAt != nil {
		stated = append(stated, *f.ResetsAt)
	}
	if f := t.Failure; f.ResetsInSeconds != nil {
		stated = append(stated, at+*f.ResetsInSeconds)
	}
	stated = slices.DeleteFunc(stated, func(end int64) bool { return end-at > farthestReset })
	for _, end := range stated {
		if end > at {
			return end, false
		}
	}
	return 0, len(stated) > 0
}

// fail applies a refusal or a lockout.
func (l *Limit) fail(t *turn.Turn, now int64) transition {
	f := t.Failure
	e := evidence{at: t.Time.Add(t.Slack), input: t.Input, reason: pool.ReasonAuth, request: t.RequestID}
	if t.Member != nil { // a hold can be found long after, and has only the second of its 429
		e.at = time.Unix(t.Member.RefusedAt, int64(time.Second-1)).UTC()
	}
	if e.at.Before(l.freeAt(t.Input)) {
		return transition{}
	}
	if f.IsRefusal() {
		l.refuse(t, &e)
	} else {
		e.logged = f.Witness == turn.Remark
	}
	l.ObservedAt = timing.Later(l.ObservedAt, t.Time)
	return l.block(e, now)
}

// refuse fills in a refusal's evidence, and takes back what spoke against one.
func (l *Limit) refuse(t *turn.Turn, e *evidence) {
	f := t.Failure
	l.CreditsFailed = l.CreditsFailed || usable(l.Credits) && !f.Doubtful
	for i := range l.Windows {
		l.Windows[i].Served, l.Windows[i].Disproved = false, false
	}
	e.reason, e.refusal, e.doubtful = string(f.Class), true, f.Doubtful
	// Only upstream's own answer tells depleted credits from a rate limit.
	e.weak = f.Witness != turn.Verbatim && l.Block != nil && l.Block.Reason == pool.ReasonCredits
	e.end, e.stale = statedEnd(t)
	if f.WindowMinutes != nil && *f.WindowMinutes > 0 {
		e.window = LengthName(*f.WindowMinutes)
	}
	if f.Witness != turn.Outcome || e.end != 0 {
		return
	}
	// A summary has no reset, so the end is a guess that must not replace a known one.
	switch w := l.nearlyFull(); {
	case l.Block != nil && l.Block.Until != 0:
		e.end = l.Block.Until
	case w != nil:
		e.end = w.ResetAt
	default:
		e.doubtful = true
	}
}

// block starts a block, or adds evidence to the one that is open.
func (l *Limit) block(e evidence, now int64) transition {
	if w := l.binding(); e.end == 0 && e.reason != pool.ReasonAuth && w != nil {
		e.end = w.ResetAt
	}
	if w := l.fullPolledWindow(); e.reason != pool.ReasonAuth && w != nil && w.ResetAt > e.end+tolerance && !usable(l.Credits) {
		e.end, e.window = w.ResetAt, w.name()
	}
	fresh := Block{Block: pool.Block{Reason: e.reason, Since: e.at.Unix(), Until: e.end}, EvidenceAt: e.at, Doubtful: e.doubtful, Logged: e.logged}
	if e.reason != pool.ReasonAuth {
		fresh.Window = l.blockingWindow(e)
	}
	deadline, _ := fresh.deadline()
	current := !e.stale && deadline.Unix() > now

	switch {
	case l.Block != nil:
		return transition{started: l.Block.add(e, &fresh, current)}
	case current:
		l.Block = &fresh
		l.Block.count(e)
		return transition{started: true}
	default:
		return transition{}
	}
}

// add takes in more evidence, of which fresh is the block that it alone would
// give. It reports whether that replaced the reason.
func (b *Block) add(e evidence, fresh *Block, current bool) (replaced bool) {
	sameReason := e.reason == b.Reason
	if repeated := sameReason && e.at.Equal(b.EvidenceAt) && e.request == b.LastRequest && (b.Refusals > 0 || !e.refusal); repeated {
		return false
	}
	news := current && (b.Doubtful || !e.at.Before(b.EvidenceAt))
	b.count(e)
	switch {
	case news && sameReason:
		b.Logged = b.Logged && e.logged
		b.confirm(fresh, e.window != "")
	case news && !e.weak && !b.Pinned:
		b.Logged = e.logged
		b.Reason, b.Until, b.Window, b.Doubtful = fresh.Reason, fresh.Until, fresh.Window, fresh.Doubtful
		return true
	}
	return false
}

func (b *Block) count(e evidence) {
	b.Witnesses.note(e.input, e.at)
	if e.refusal {
		b.Refusals++
	}
	if !e.at.Before(b.EvidenceAt) {
		b.EvidenceAt, b.LastRequest = e.at, e.request
	}
}

// confirm takes in more evidence of the same reason.
func (b *Block) confirm(fresh *Block, namesWindow bool) {
	b.Doubtful = b.Doubtful && fresh.Doubtful
	switch {
	case fresh.Until != 0 && !near(fresh.Until, b.Until):
		b.Until, b.Window = fresh.Until, fresh.Window
	case namesWindow, b.Window == "":
		b.Window = fresh.Window
	}
}

func (l *Limit) blockingWindow(e evidence) string {
	if e.window != "" {
		return e.window
	}
	var match *Window
	for i := range l.Windows {
		if w := &l.Windows[i]; near(w.ResetAt, e.end) && (match == nil || w.used() >= match.used()) {
			match = w
		}
	}
	if match == nil {
		match = l.binding()
	}
	if match == nil {
		return ""
	}
	return match.name()
}

func (l *Limit) unblock(at time.Time, how string) transition {
	ending := &pool.Ending{Block: l.Block.Block, How: how}
	l.Block = nil
	if how == pool.EndReset || how == pool.EndLapsed {
		l.FreeAt, l.Reached = timing.Later(l.FreeAt, at), false
		l.dropWindows(at, func(w *Window) bool { return near(w.ResetAt, ending.Until) })
	}
	for len(l.Past) >= maxSpans || len(l.Past) > 0 && l.Past[0].To < at.Add(-Horizon).Unix() {
		l.Past = l.Past[1:] // snapshots share the spans, so none is ever overwritten
	}
	l.Past = append(l.Past, pool.Span{From: ending.Since, To: at.Unix()})
	return transition{ended: ending}
}
