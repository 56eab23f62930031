package daemon

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
)

// savedPoint is a point from which a follower can start.
type savedPoint struct {
	state  []byte
	tally  tally.Tally
	totals pipeline.Totals
}

// follower is one run over the sources, with a state of its own.
type follower struct {
	*pipeline.Runner
	state stages.State
	tally tally.Tally
	// before is what had been read at the point that it started from.
	before pipeline.Totals
	// ready is set once a round has left nothing unread that can be read.
	ready bool
	shown summary
}

// summary changes whenever the view does.
type summary struct {
	totals   pipeline.Totals
	logTime  int64
	problems string
	ready    bool
}

// follow starts from a point. chain gives the handler that the stages make.
func (d *Daemon) follow(ctx context.Context, from savedPoint, chain func([]pipeline.Stage) slog.Handler, opts pipeline.Options) (*follower, error) {
	f := &follower{tally: from.tally.Clone(), before: from.totals}
	if err := f.state.UnmarshalJSON(from.state); err != nil {
		return nil, err
	}
	onSkip := opts.OnSkip
	opts.OnSkip = func(n skip.Notice) {
		f.tally.Skips[n.Reason]++
		onSkip(n)
	}
	opts.Sources, opts.Lookback, opts.State = d.opts.Sources, d.opts.Lookback, &f.state
	handler := chain(f.tally.Stages(stages.Options{Accounts: d.opts.Accounts, State: &f.state, OnSkip: opts.OnSkip}))
	opts.Sparse = !handler.Enabled(ctx, slog.LevelDebug)
	var err error
	f.Runner, err = pipeline.NewRunner(ctx, handler, nil, opts)
	return f, err
}

// round reads what is new, and reports whether that changed the view.
func (f *follower) round(ctx context.Context, between func() error) (changed bool, err error) {
	if err := f.Round(ctx, between); err != nil {
		return false, err
	}
	p := f.Progress()
	f.ready = f.ready || !p.Complete.IsZero() || len(p.Unreadable) > 0
	before := f.shown
	f.shown = summary{p.Totals, p.LogTime.UnixMicro(), fmt.Sprint(p.Unreadable, p.Notes), f.ready}
	return f.shown != before, nil
}

func (f *follower) totals() pipeline.Totals {
	totals := f.Progress().Totals
	totals.Add(f.before)
	return totals
}

func (f *follower) point() (savedPoint, error) {
	state, err := f.state.MarshalJSON() // json.Marshal would copy it twice more
	return savedPoint{state, f.tally.Clone(), f.totals()}, err
}

func (f *follower) view() *View {
	p := f.Progress()
	return &View{
		Ready: f.ready, Snapshot: stages.Pool(&f.state), Unreadable: messages(p.Unreadable), Notes: messages(p.Notes),
		Tally: f.tally.Clone(), Read: f.totals(),
	}
}

func messages(errs []error) (texts []string) {
	for _, err := range errs {
		texts = append(texts, err.Error())
	}
	return texts
}
