// Package cache lets a question go on from where it stopped last time. It keeps
// states of the run, and uses one only if a cold run would have come through
// the very same. So it changes the time of an answer, and nothing else.
package cache

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

// settling is how long after its stamp a record may still be written. The state
// is saved that far back, so that such a record is not late for it.
const settling = 5 * time.Second

// Question is a replay whose answer is the state that it leaves.
type Question struct {
	// Key holds everything besides the records that the answer depends on.
	Key string
	// Chain gives the stages, on a state.
	Chain func(*state.State, func(pipeline.Skip)) slog.Handler
	// Options are the replay's, without State and Save. Sources are files and stores.
	Options pipeline.Options
	// Sliding says that what is read depends on the newest record, so that any new one outdates the state.
	Sliding bool
}

// Answer is where a question's replay ended.
type Answer struct {
	State *state.State
	Chain slog.Handler
	// Skips counts all that the state has skipped, in this run or an earlier one.
	Skips skip.Counts
	// Resumed says that the run went on from a saved state.
	Resumed bool
}

var (
	skipsState = state.Declare[skip.Counts]("skips", 1)
	// reachState is how far the run that saved a state could read. It has left out
	// readings for the sake of later ones, so a run that stops sooner cannot go on from there.
	reachState = state.Declare[time.Time]("reach", 1)
)

var errOutdated = errors.New("the saved state does not lead to the answer")

// Replay answers q. Its error is that of [pipeline.Replay]: trouble with the cache is none.
func (f Folder) Replay(ctx context.Context, q Question) (Answer, error) {
	if answer, err := f.resume(ctx, q); !errors.Is(err, errOutdated) {
		return answer, err
	}
	fresh := &state.State{}
	if _, repeatable := q.compare(ctx, fresh); !repeatable {
		f = ""
	}
	return f.run(ctx, q, fresh, 0)
}

// resume goes on from the newest state that is of use, and removes those that are not.
func (f Folder) resume(ctx context.Context, q Question) (Answer, error) {
	files := f.list(q.Key)
	if len(files) == 0 {
		return Answer{}, errOutdated
	}
	readable := q.connect(ctx)
	for _, saved := range files {
		began := time.Now()
		s := saved.load(q.Key)
		loading := time.Since(began)
		if readable() != nil || ctx.Err() != nil {
			break // that says nothing against the states
		}
		if s != nil && q.isIntact(ctx, s) {
			if answer, err := f.run(ctx, q, s, loading); !errors.Is(err, errOutdated) {
				return answer, err
			}
		}
		saved.remove()
	}
	return Answer{}, errOutdated
}

func (q *Question) isIntact(ctx context.Context, s *state.State) bool {
	intact, _ := q.compare(ctx, s)
	return intact
}

// connect opens the stores while a state is being loaded, and gives a function that waits for that.
func (q *Question) connect(ctx context.Context) (wait func() error) {
	var all errgroup.Group
	for _, input := range q.Options.Sources {
		if input, ok := input.(*store.Source); ok {
			all.Go(func() error { return input.Check(ctx) })
		}
	}
	return all.Wait
}

// compare reports whether what lies behind the positions in s is unchanged,
// and whether that can be told next time.
func (q *Question) compare(ctx context.Context, s *state.State) (intact, repeatable bool) {
	o := q.Options
	run := source.Run{State: s, LogTime: pipeline.LogTime(s), Since: o.Since, Until: o.Until, Lookback: o.Lookback, Sparse: o.Sparse}
	intact = o.Until.IsZero() || !reachState.In(s).After(o.Until)
	for _, input := range o.Sources {
		switch input := input.(type) {
		case *file.Source:
			onlyGrown, err := input.Compare(ctx, run)
			if err != nil {
				return false, false
			}
			intact = intact && onlyGrown
		case *store.Source:
			intact = intact && input.Intact(ctx, run)
		default:
			return false, false
		}
	}
	return intact, true
}

// run goes on from a state. Saving costs about as much as loading did, so it leaves
// to the next run whatever can be read again in half of that time.
func (f Folder) run(ctx context.Context, q Question, s *state.State, loading time.Duration) (Answer, error) {
	skips, resumedAt := skipsState.In(s), pipeline.LogTime(s)
	if *skips == nil {
		*skips = skip.Counts{}
	}
	opts, notices := q.Options, notices{tell: q.Options.OnSkip, holding: !resumedAt.IsZero()}
	opts.OnSkip = func(n pipeline.Skip) {
		(*skips)[n.Reason]++
		notices.add(n)
	}
	answer := Answer{State: s, Chain: q.Chain(s, opts.OnSkip), Skips: *skips, Resumed: !resumedAt.IsZero()}

	var drafts []draft
	savedAt, began := resumedAt, time.Now()
	opts.State, opts.SaveAt = s, q.saveTimes()
	opts.Save = func(context.Context) error {
		at := pipeline.LogTime(s)
		worthIt := at.After(savedAt) && time.Since(began) >= loading/2
		// When a record from the future takes effect depends on the clock.
		if f != "" && worthIt && (*skips)[skip.FutureTimestamp] == 0 {
			*reachState.In(s) = timing.AtMost(source.Horizon(time.Now()), opts.Until)
			drafts, savedAt = append(drafts, f.draft(q.Key, s)), at
		}
		return nil
	}
	chain := answer.Chain
	if answer.Resumed {
		chain = refuseUpTo(resumedAt, q.Sliding)(chain)
	}
	_, err := pipeline.Replay(ctx, chain, nil, opts)
	if !errors.Is(err, errOutdated) {
		notices.release()
	}
	for _, d := range drafts {
		d.finish(err == nil)
	}
	if len(drafts) > 0 {
		f.thin(q.Key)
		f.trim()
	}
	return answer, err
}

// saveTimes gives a time for each of the ages, and the last at which the state can be saved.
func (q *Question) saveTimes() (times []time.Time) {
	last := timing.AtMost(time.Now().Add(-settling), q.Options.Until)
	if !q.Sliding {
		for _, age := range slices.Backward(ages) {
			times = append(times, last.Add(-age))
		}
	}
	return append(times, last)
}

// refuseUpTo ends a run at a record that a cold one would have had by then.
func refuseUpTo(saved time.Time, all bool) pipeline.Stage {
	return pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		late := !r.Time.After(saved)
		if f := frame.Of(r); f != nil && (f.Kind == turn.End || f.Kind == turn.Tick && late) || !late && !all {
			return next.Handle(ctx, r)
		}
		return errOutdated
	})
}
