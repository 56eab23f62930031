package daemon

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/daemon/tally"
	follow "github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
)

const (
	pollEvery = 100 * time.Millisecond
	// Log time trails the clock by this much, so that a record which is still
	// in codex-lb's write queue is not late.
	writeDelay = 2 * time.Second
)

// saved is the content of the state file, in format version 1.
type saved struct {
	Marks  follow.Marks `json:"marks"`
	Stages stages.State `json:"stages"`
	// Early holds the entries that Loki will take only later.
	Early json.RawMessage `json:"early,omitempty"`
}

// origin is a point from which a lane can start.
type origin struct {
	state  []byte
	tally  tally.Tally
	totals source.Totals
}

// lane is one reader of the inputs, with a stage chain of its own.
type lane struct {
	saved
	tally   tally.Tally
	merger  source.Merger
	watcher *follow.Watcher
	// caughtUp is set once a round has left nothing unread.
	caughtUp bool
}

func (t *Tail) newLane(from origin, sink slog.Handler, onSkip func(skip.Notice), onProblem func(error)) (*lane, error) {
	l := &lane{tally: from.tally.Clone()}
	if err := json.Unmarshal(from.state, &l.saved); err != nil {
		return nil, err
	}
	opts := stages.Options{Accounts: t.opts.Accounts, State: &l.Stages, OnSkip: func(n skip.Notice) {
		l.tally.Skips[n.Reason]++
		onSkip(n)
	}}
	l.merger = source.Merger{Chain: pipeline.Chain(sink, l.tally.Stages(opts)...), OnSkip: opts.OnSkip, Totals: from.totals}
	l.watcher = follow.NewWatcher(t.opts.Paths, t.stdin, &l.Marks, t.opts.Lookback, onProblem)
	return l, nil
}

// round reads what is new. Only if nothing older is left unread does log time
// then follow the clock: a backlog may hold the evidence that a block goes on.
func (l *lane) round(ctx context.Context) (changed bool, err error) {
	now := time.Now().Add(-writeDelay).Truncate(time.Second)
	before := l.progress()
	caughtUp, err := l.watcher.Round(ctx, &l.merger)
	l.caughtUp = l.caughtUp || caughtUp
	// Before the first record there is no log time, and history may yet arrive.
	if caughtUp && !stages.Pool(&l.Stages).Time.IsZero() && now.After(stages.Pool(&l.Stages).Time) {
		err = l.merger.Chain.Handle(ctx, stages.Tick(now))
	}
	return l.progress() != before, err
}

// progress changes whenever the view does.
type progress struct {
	files, logTime int64
	problems       int
	caughtUp       bool
}

func (l *lane) progress() progress {
	return progress{l.merger.Files, stages.Pool(&l.Stages).Time.UnixMicro(), len(l.watcher.Problems()), l.caughtUp}
}

func (l *lane) origin() (origin, error) {
	state, err := json.Marshal(&l.saved)
	return origin{state, l.tally.Clone(), l.merger.Totals}, err
}

func (l *lane) view() *View {
	return &View{Ready: l.caughtUp, Snapshot: stages.Pool(&l.Stages), Tally: l.tally.Clone(), Read: l.merger.Totals, Problems: l.watcher.Problems()}
}

// pause waits for the next round, and reports whether there is to be one.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
