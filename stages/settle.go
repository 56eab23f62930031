package stages

import (
	"context"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

const (
	// failoverWait is how long a failed attempt waits for another, which is told only once it has ended.
	failoverWait = 10 * time.Minute
	// maxAttempts bounds those that wait. Past it, the oldest is taken as final.
	maxAttempts = 2000
)

var settleState = state.Declare[attempts]("settle", 1)

// attempts holds those that have failed, oldest first.
type attempts struct {
	Waiting []*attempt `json:"waiting,omitempty"`
	byID    map[string]*attempt
}

type attempt struct {
	// RequestID is cleared once another attempt has followed.
	RequestID string `json:"request_id,omitzero"`
	pool.Loss
}

// Settle decides which requests failed for their client, and adds a [pool.Loss]
// for each. An attempt that codex-lb made again on another account is none.
func Settle(opts Options) pipeline.Stage {
	a := settleState.In(opts.State)
	return pipeline.Named("settle", onDated(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		t, _ := value.(*turn.Turn)
		for len(a.Waiting) > 0 && (!a.Waiting[0].Time.After(at) || len(a.Waiting) > maxAttempts || ends(value)) {
			if loss := a.release(at); loss != nil {
				if err := next.Pass(ctx, loss.Time, loss); err != nil {
					return err
				}
			}
		}
		if err := next.Pass(ctx, at, value); err != nil || t == nil || t.Usage == nil {
			return err
		}
		if loss := a.add(t); loss != nil {
			return next.Pass(ctx, loss.Time, loss)
		}
		return nil
	}), after()...)
}

// add takes in an attempt, and gives its loss if nothing can follow it.
func (a *attempts) add(t *turn.Turn) *pool.Loss {
	if a.byID == nil {
		a.byID = map[string]*attempt{}
		for _, w := range a.Waiting {
			a.byID[w.RequestID] = w
		}
		delete(a.byID, "")
	}
	if earlier := a.byID[t.RequestID]; earlier != nil {
		earlier.RequestID = ""
		delete(a.byID, t.RequestID)
	}
	if t.Usage.Failed == "" {
		return nil
	}
	w := &attempt{t.RequestID, pool.Loss{Time: t.Time, FailedAt: t.Time, Class: t.Usage.Failed, Route: pool.RouteOf(t)}}
	if w.Class == turn.NoAccount || w.RequestID == "" {
		return &w.Loss
	}
	w.Time = w.Time.Add(failoverWait)
	a.Waiting, a.byID[w.RequestID] = append(a.Waiting, w), w
	return nil
}

// release drops the oldest attempt, and gives its loss unless it failed over.
func (a *attempts) release(now time.Time) *pool.Loss {
	w := a.Waiting[0]
	a.Waiting[0], a.Waiting = nil, a.Waiting[1:]
	if w.RequestID == "" {
		return nil
	}
	delete(a.byID, w.RequestID)
	if now.Before(w.Time) {
		w.Time = now
	}
	return &w.Loss
}
