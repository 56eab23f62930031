package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/cli/cache"
	"github.com/quotalog/quotalog/internal/cli/inputs"
	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/daemon/api"
	"github.com/quotalog/quotalog/internal/quota"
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
	state, err := s.answer(ctx, diag, question{name: "status", lookback: s.lookback.orHorizon() + time.Duration(s.history), stages: stages.Default})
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
	snapshot, err := api.Fetch(ctx, s.server)
	if snapshot == nil {
		return nil, err
	}
	for _, misfit := range quota.Relist(snapshot, quota.Listings(s.accounts)) {
		if misfit.Ambiguous() {
			return nil, usagef("%s", misfit)
		}
	}
	return snapshot, err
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
	in, err := s.request(diag).Find(ctx)
	if err != nil {
		return nil, err
	}
	collectLater()
	now := time.Now()
	at := s.at.Before(now)
	if !s.lookback.given && s.at.End {
		in.FocusArchive(ctx, time.Time{})
	} else if !s.lookback.given {
		in.FocusArchive(ctx, at)
	}
	answer, err := cache.Default().Replay(ctx, s.cached(diag, q, &in, at))
	diag.clearProgress()
	diag.summarizeSkips(answer.Skips)
	newest := pipeline.LogTime(answer.State)
	if ctx.Err() != nil || err != nil && newest.IsZero() {
		return nil, err
	}
	if age := now.Sub(newest); s.at.IsNow() && !newest.IsZero() && age > oldData {
		diag.note("only old data: the newest record is from %s, %s ago; --at end shows the pool as it was then",
			screen.Instant(newest.Unix()), screen.Span(int64(age.Seconds())))
	}
	if err != nil || s.at.End && !newest.IsZero() {
		return answer.State, err
	}
	return answer.State, answer.Chain.Handle(ctx, stages.Tick(at))
}

// cached says what to read for a question, and all else that its answer depends on.
func (s *settings) cached(diag *diagnostics, q question, in *inputs.Set, at time.Time) cache.Question {
	opts := pipeline.Options{Sources: in.Sources(), Sparse: true, OnSkip: diag.skip, OnProgress: diag.progress}
	if s.at.End {
		opts.Lookback = q.lookback
	} else {
		// The start moves in steps, and a saved state serves until the next one.
		opts.Since = at.Add(-q.lookback).Truncate(min(q.lookback/32, 24*time.Hour))
	}
	if !s.at.End && !s.at.IsNow() {
		opts.Until = at
	}
	return cache.Question{
		Key: fmt.Sprintf("%s %s %s %#v %v %v %v %v %v", q.name, buildIdentity(), in.Key(), s.accounts,
			s.lookback.given, q.lookback, s.at.End, opts.Since.Unix(), opts.Until.Truncate(time.Hour).Unix()),
		Options: opts, Sliding: s.at.End,
		Chain: func(state *stages.State, onSkip func(pipeline.Skip)) slog.Handler {
			return pipeline.Chain(slog.DiscardHandler, q.stages(stages.Options{Accounts: s.accounts, State: state, OnSkip: onSkip})...)
		},
	}
}

// buildIdentity differs between two builds, even of one version.
func buildIdentity() string {
	path, _ := os.Executable()
	if info, err := os.Stat(path); err == nil {
		return fmt.Sprint(buildVersion(), info.Size(), info.ModTime().UnixNano())
	}
	return buildVersion()
}
