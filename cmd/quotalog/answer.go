package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/daemon/api"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
)

// oldData is the age past which an answer for now comes with a warning.
const oldData = 24 * time.Hour

// snapshot gives the pool at the time asked for. If only a part of the input
// could be read, it gives both a snapshot and an error.
func (s *settings) snapshot(ctx context.Context, diag *diagnostics) (*pool.Snapshot, error) {
	if s.server != "" {
		if !s.at.IsNow() {
			return nil, usagef("--server answers for now only; leave out --at")
		}
		return s.askServer(ctx)
	}
	state, err := s.answer(ctx, diag, question{name: "status", lookback: time.Duration(s.lookback + s.history), stages: stages.Default})
	if state == nil {
		return nil, err
	}
	snapshot := stages.Pool(state)
	if err := diag.membership(&snapshot); err != nil {
		return nil, err
	}
	return &snapshot, err
}

func (s *settings) askServer(ctx context.Context) (*pool.Snapshot, error) {
	return api.Fetch(ctx, s.server)
}

// question is a run whose answer lies in the state that its stages are left with.
type question struct {
	// name tells the states of different stages apart.
	name     string
	lookback time.Duration
	stages   func(stages.Options) []pipeline.Stage
}

// answer gives the state at the time asked for. If only a part of the input
// could be read, it gives an error too, and log time stays at the last record.
func (s *settings) answer(ctx context.Context, diag *diagnostics, q question) (*stages.State, error) {
	in, err := s.inputs(ctx, diag)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	at := s.at.Before(now)
	state := &stages.State{}
	opts := pipeline.Options{Sources: in.sources(), State: state, Lookback: q.lookback, OnSkip: diag.skip, OnProgress: diag.progress}
	if !s.at.End {
		opts.Since = at.Add(-q.lookback)
	}
	if !s.at.End && !s.at.IsNow() {
		opts.Until = at
	}
	chain := pipeline.Chain(slog.DiscardHandler, q.stages(stages.Options{Accounts: s.accounts, State: state, OnSkip: diag.skip})...)
	read, err := pipeline.Replay(ctx, chain, nil, opts)
	diag.clearProgress()
	diag.summarizeSkips()
	if ctx.Err() != nil || err != nil && read.Newest.IsZero() {
		return nil, err
	}
	if age := now.Sub(read.Newest); s.at.IsNow() && !read.Newest.IsZero() && age > oldData {
		diag.say("only old data: the newest record is from %s, %s ago; --at end shows the pool as it was then",
			screen.Instant(read.Newest.Unix()), screen.Span(int64(age.Seconds())))
	}
	if err != nil || s.at.End && !read.Newest.IsZero() {
		return state, err
	}
	return state, chain.Handle(ctx, stages.Tick(at))
}
