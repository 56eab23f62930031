package stages

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var dedupeState = state.Declare[failures]("failures", 2)

// Dedupe makes a failure count once, and lets its most direct witness stand. A
// remark waits 5 s of log time for a better one. A Turn that repeats a failure
// goes on without it, if it has a Usage.
func Dedupe(opts Options) pipeline.Stage {
	failures := dedupeState.In(opts.State)
	return pipeline.Named("dedupe", onTurns(func(ctx context.Context, at time.Time, t *turn.Turn, next typed.Next) error {
		if t.Failure == nil && len(failures.Waiting) == 0 && len(failures.Held) == 0 {
			return next.Pass(ctx, at, t)
		}
		for _, ready := range failures.filter(t) {
			if err := next.Pass(ctx, ready.Time, ready); err != nil {
				return err
			}
		}
		return nil
	}), "select", "normalize", "reduce", "classify")
}

const (
	// patience is how long a remark waits for a more direct witness.
	patience = 5 * time.Second
	// moment is how long it waits while it keeps news from the store back.
	moment      = time.Second
	maxFailures = 512
)

// failures makes one failure count once, however many records tell of it.
type failures struct {
	// Waiting holds the failures that a better witness may follow, oldest first.
	Waiting []*turn.Turn `json:"waiting,omitempty"`
	// Held holds the records that would bring a heartbeat before those.
	Held []*turn.Turn `json:"held,omitempty"`
	// Told holds the latest failures that were passed on.
	Told []failureReport `json:"told,omitempty"`
}

// filter takes in a turn, and gives those that can go on now.
func (f *failures) filter(t *turn.Turn) []*turn.Turn {
	if t.Member != nil && t.Member.Standing != turn.Removed {
		f.joinHold(t)
	}
	ready := f.releaseWaiting(t)
	switch {
	case t.Kind == turn.Selection:
		f.withdrawEmptyPool(t)
	case t.Failure != nil && t.Member == nil:
		t = f.compare(t)
	}
	// A later tick takes the place of one that must be held.
	if t != nil && (t.Kind != turn.Tick || f.beforeHeartbeat(t)) {
		f.Held = append(f.Held, t)
	}
	return f.releaseHeld(ready)
}

// releaseWaiting gives the failures that have waited long enough when t comes.
func (f *failures) releaseWaiting(t *turn.Turn) (ready []*turn.Turn) {
	hurry := fromStore(t) && !f.beforeHeartbeat(t) || slices.ContainsFunc(f.Held, fromStore)
	for i := 0; i < len(f.Waiting); {
		w := f.Waiting[i]
		if t.Kind != turn.End && (t.Undated || !t.Time.After(waitsUntil(w, hurry))) && len(f.Waiting) < maxFailures {
			i++
			continue
		}
		f.tell(w)
		f.Waiting = slices.Delete(f.Waiting, i, i+1)
		ready = f.releaseHeld(append(ready, w))
	}
	return ready
}

// waitsUntil gives the time until which a failure waits.
func waitsUntil(w *turn.Turn, hurry bool) time.Time {
	switch {
	case w.Failure.Witness == turn.Outcome: // its hold is dated at the end of its second
		return w.Time.Truncate(time.Second).Add(time.Second - 1)
	case hurry:
		return w.Time.Add(w.Slack + moment)
	default:
		return w.Time.Add(patience)
	}
}

// fromStore reports whether t can be a change in the store, which must show at once.
func fromStore(t *turn.Turn) bool {
	return t.Member != nil || t.Usage != nil || len(t.Readings) > 0 && t.Readings[0].Polled && !t.Readings[0].Unchanged
}

// beforeHeartbeat reports whether t keeps log time within the minute of the first
// waiting failure, so that the next heartbeat reflects that.
func (f *failures) beforeHeartbeat(t *turn.Turn) bool {
	return len(f.Waiting) == 0 || t.Undated || !t.Time.After(quota.NextMinute(f.Waiting[0].Time))
}

func (f *failures) releaseHeld(ready []*turn.Turn) []*turn.Turn {
	for len(f.Held) > 0 && (len(f.Held) > maxFailures || f.beforeHeartbeat(f.Held[0])) {
		ready, f.Held = append(ready, f.Held[0]), f.Held[1:]
	}
	return ready
}

func (f *failures) tell(t *turn.Turn) {
	f.Told = append(f.Told[max(0, len(f.Told)+1-maxFailures):], reportOf(t))
}

// compare checks a failure against the others, and gives what of t goes on now, or nil.
func (f *failures) compare(t *turn.Turn) *turn.Turn {
	if t.Failure.Class == turn.NoAccount {
		f.absorbEarlierStep(t)
	}
	r := reportOf(t)
	f.Waiting = slices.DeleteFunc(f.Waiting, func(w *turn.Turn) bool {
		return w.Failure.Witness > r.Witness && new(reportOf(w)).repeats(&r)
	})
	switch {
	case r.Witness != turn.Verbatim && f.known(t, &r):
	case r.Witness == turn.Remark, r.Witness == turn.Outcome && t.Account != "" && quota.Maybe429(t.Failure):
		waiting := *t
		waiting.Usage = nil
		f.Waiting = append(f.Waiting, &waiting)
	default:
		f.tell(t)
		return t
	}
	if t.Usage == nil {
		return nil
	}
	t.Failure = nil
	return t
}

// known reports whether another witness has told of t's failure.
func (f *failures) known(t *turn.Turn, r *failureReport) bool {
	for i := len(f.Told) - 1; i >= 0 && r.Time.Sub(f.Told[i].Time) < 2*sameRequest; i-- {
		// Each attempt has one outcome, so a second one is another attempt's.
		if told := &f.Told[i]; (r.Witness == turn.Remark || told.Witness != turn.Outcome && !told.Summed) && r.repeats(told) {
			told.Summed = told.Summed || r.Witness == turn.Outcome
			return true
		}
	}
	for _, w := range f.Waiting {
		if r.Witness != turn.Remark || !r.repeats(new(reportOf(w))) {
			continue
		}
		if w.Failure.Class == turn.Other && w.Failure.Witness == turn.Remark && w.Account == t.Account {
			t.Failure.Code = cmp.Or(w.Failure.Code, t.Failure.Code)
			w.Failure = t.Failure
		}
		w.RequestID = cmp.Or(w.RequestID, t.RequestID)
		return true
	}
	return false
}

// takeWaiting removes and gives the newest waiting failure of a kind, or nil.
func (f *failures) takeWaiting(such func(*turn.Turn) bool) *turn.Turn {
	for i, w := range slices.Backward(f.Waiting) {
		if such(w) {
			f.Waiting = slices.Delete(f.Waiting, i, i+1)
			return w
		}
	}
	return nil
}

// absorbEarlierStep drops the remark that told of the same empty pool before
// codex-lb had a request id to put on it.
func (f *failures) absorbEarlierStep(t *turn.Turn) {
	step := cmp.Or(t.Failure.Step, turn.StepAnswer)
	if w := f.takeWaiting(func(w *turn.Turn) bool {
		return w.Failure.Class == turn.NoAccount && w.RequestID == "" && w.Failure.Step < step
	}); w != nil {
		t.Model = cmp.Or(t.Model, w.Model)
	}
}

// withdrawEmptyPool drops the search that came to nothing before the one that selected an account.
func (f *failures) withdrawEmptyPool(selection *turn.Turn) {
	f.takeWaiting(func(w *turn.Turn) bool {
		return w.Failure.Class == turn.NoAccount && w.Failure.Step == turn.StepCause && compatible(w.Model, selection.Model)
	})
}

// joinHold gives a Membership the waiting failure that its hold is the answer
// to. Neither says enough alone: one has the request, the other the reset.
func (f *failures) joinHold(t *turn.Turn) {
	w := f.takeWaiting(func(w *turn.Turn) bool {
		return w.Account == t.Account && compatible(w.Seat, t.Seat) && quota.Maybe429(w.Failure) && quota.AtHold(t.Member.RefusedAt, w)
	})
	if w == nil {
		return
	}
	f.tell(w)
	t.Failure, t.Behind = w.Failure, t.Time.Sub(w.Stamp())
	t.RequestID, t.Transport, t.Model = w.RequestID, w.Transport, w.Model
}

// Upgrade reads version 1, in which only its step marked a remark.
func (f *failures) Upgrade(_ int, data []byte) error {
	err := json.Unmarshal(data, f)
	for _, t := range f.Waiting {
		if t.Failure.Witness = turn.Remark; t.Time.Nanosecond() == 0 {
			t.Slack = time.Second - 1
		}
	}
	return err
}
