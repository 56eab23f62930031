package stages

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var dedupeState = state.Declare[failures]("failures", 2)

// Dedupe makes a failure count once. A line of the application log waits 5 s of
// log time, and gives way to the archive's record of the same failure.
func Dedupe(opts Options) pipeline.Stage {
	failures := dedupeState.In(opts.State)
	return pipeline.Named("dedupe", onTurns(func(ctx context.Context, t *turn.Turn, _ slog.Record, next slog.Handler) error {
		for _, ready := range failures.filter(t) {
			if err := next.Handle(ctx, ready.Record()); err != nil {
				return err
			}
		}
		return nil
	}), "select", "normalize", "reduce", "classify")
}

const (
	// patience is how long a log line waits for the archive's record of its failure.
	patience = 5 * time.Second
	// Clients reuse request ids, so reports further apart than this are two failures.
	sameRequest = time.Minute
	maxFailures = 512
)

// failures makes one failure count once, however many lines tell of it.
type failures struct {
	// Waiting holds log lines, oldest first.
	Waiting []*turn.Turn `json:"waiting,omitempty"`
	// Held holds the records that would bring a heartbeat before those lines.
	Held []*turn.Turn `json:"held,omitempty"`
	// Told holds the latest failures that were passed on.
	Told []failure `json:"told,omitempty"`
}

type failure struct {
	Time      time.Time  `json:"time"`
	Account   string     `json:"account,omitzero"`
	RequestID string     `json:"request_id,omitzero"`
	Code      string     `json:"code,omitzero"`
	Class     turn.Class `json:"class"`
	Logged    bool       `json:"logged,omitzero"`
}

func summary(t *turn.Turn) failure {
	f := t.Failure
	return failure{t.Time, t.Account, t.RequestID, f.Code, f.Class, f.Witness == turn.Remark}
}

// repeats reports whether a log line tells of the other failure.
func (line failure) repeats(other failure) bool {
	if line.RequestID != "" && other.RequestID != "" {
		if line.RequestID != other.RequestID || line.Time.Sub(other.Time).Abs() > sameRequest {
			return false
		}
		emptyPool := line.Class == turn.NoAccount
		// A request that is retried can meet an overload and then a limit.
		retried := line.Class == turn.Quota && slices.Contains([]turn.Class{turn.Overload, turn.Client, turn.Auth}, other.Class)
		return line.Account == "" && !emptyPool || line.Account == other.Account && emptyPool == (other.Class == turn.NoAccount) && !retried
	}
	return line.Account != "" && line.Account == other.Account && line.Code == other.Code &&
		line.Time.Sub(other.Time).Abs() <= patience && (!other.Logged || line.Time.Equal(other.Time))
}

// filter takes in a turn, and gives those that can go on now.
func (f *failures) filter(t *turn.Turn) (ready []*turn.Turn) {
	for len(f.Waiting) > 0 && (t.Kind == turn.End || t.Time.Sub(f.Waiting[0].Time) > patience || len(f.Waiting) >= maxFailures) {
		f.tell(f.Waiting[0])
		ready, f.Waiting = append(ready, f.Waiting[0]), f.Waiting[1:]
		ready = f.releaseHeld(ready)
	}
	switch {
	case t.Kind == turn.Tick && len(f.Waiting) > 0:
		return ready
	case t.Failure != nil && t.Failure.Witness == turn.Remark:
		f.hold(t)
		return f.releaseHeld(ready)
	case t.Failure != nil:
		record := summary(t)
		f.Waiting = slices.DeleteFunc(f.Waiting, func(w *turn.Turn) bool { return summary(w).repeats(record) })
		f.tell(t)
	}
	f.Held = append(f.Held, t)
	return f.releaseHeld(ready)
}

// releaseHeld keeps log time within the minute of the first waiting line, so
// that the next heartbeat reflects it.
func (f *failures) releaseHeld(ready []*turn.Turn) []*turn.Turn {
	for len(f.Held) > 0 && (len(f.Waiting) == 0 || len(f.Held) > maxFailures || !f.Held[0].Time.After(quota.NextMinute(f.Waiting[0].Time))) {
		ready, f.Held = append(ready, f.Held[0]), f.Held[1:]
	}
	return ready
}

func (f *failures) tell(t *turn.Turn) {
	f.Told = append(f.Told[max(0, len(f.Told)+1-maxFailures):], summary(t))
}

func (f *failures) hold(t *turn.Turn) {
	line := summary(t)
	if line.Class == turn.NoAccount {
		f.absorbEarlierStep(t)
	}
	for i := range f.Told {
		if line.repeats(f.Told[i]) {
			return
		}
	}
	for _, w := range f.Waiting {
		if !line.repeats(summary(w)) {
			continue
		}
		if w.Failure.Class == turn.Other && w.Account == t.Account {
			t.Failure.Code = cmp.Or(w.Failure.Code, t.Failure.Code)
			w.Failure = t.Failure
		}
		return
	}
	f.Waiting = append(f.Waiting, t)
}

// absorbEarlierStep drops the line that told of the same empty pool before
// codex-lb had a request id to put on it.
func (f *failures) absorbEarlierStep(t *turn.Turn) {
	for i, w := range slices.Backward(f.Waiting) {
		if w.Failure.Class == turn.NoAccount && w.RequestID == "" && w.Failure.Step < t.Failure.Step {
			t.Model = cmp.Or(t.Model, w.Model)
			f.Waiting = slices.Delete(f.Waiting, i, i+1)
			return
		}
	}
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
