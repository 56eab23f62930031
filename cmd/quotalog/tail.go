package main

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/quotalog/quotalog/internal/cli/inputs"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/daemon/api"
	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/daemon/metrics"
	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

var tailCommand = command{
	name: "tail", summary: "Follow codex-lb as it runs, and resume after a restart", run: runTail,
	examples: []string{"", "--loki.url http://localhost:3100 --http.listen :9464", "--state.dir /var/lib/quotalog ~/.codex-lb app.log"},
	flags:    []string{"format", "state.dir", "http.listen", "lookback", "tap", "loki.", "notify."},
}

func runTail(ctx context.Context, s *settings, diag *diagnostics) error {
	collectSooner()
	s.loki.Follow, s.loki.OnProblem = true, diag.problem
	out, err := newOutput(s, diag)
	if err != nil {
		return err
	}
	folder, name, err := s.stateFile(diag)
	if err != nil {
		return err
	}
	messages, err := s.notifier(folder, diag)
	if err != nil {
		return err
	}
	state, err := checkpoint.Open(folder, name)
	if err != nil {
		return err
	}
	defer func() { _ = state.Close() }()

	in, err := s.request(diag).Await(ctx)
	if ctx.Err() != nil {
		return nil // being stopped is no failure
	} else if err != nil {
		return err
	}
	in.StateFile = filepath.Join(folder, name)
	opts := s.daemonOptions(&in, diag)
	opts.State, opts.Sink, opts.Flush, opts.Loki, opts.Tap = state, out.sink, out.flush, out.loki, out.tapped
	opts.OnBacklog = diag.backlog
	var d *daemon.Daemon
	opts.OnCaughtUp = func(read pipeline.Totals) {
		diag.say("caught up after %s; following", amount(read))
		out.summarize(diag)
		if err := diag.membership(new(d.View().Snapshot)); err != nil {
			diag.problem(err)
		}
	}
	d = daemon.New(opts)
	meters, err := metrics.New(ctx, d.View, buildVersion(), diag.problem)
	if err != nil {
		return usageError{err}
	}
	parts := append(d.Services(), meters.Service())
	if messages != nil {
		parts = append(parts, d.Notify(messages))
	}
	if s.listen != "" {
		listener, err := api.Listen(ctx, s.listen)
		if err != nil {
			return err
		}
		diag.say("listening on http://%s", listener.Addr())
		parts = append(parts, api.Service(listener, api.Handler(d.View, meters)))
	}
	return runServices(ctx, parts...)
}

// stateFile gives where tail keeps its state. What was only printed has a
// position of its own, so that a look at the console takes nothing from Loki.
func (s *settings) stateFile(diag *diagnostics) (folder, name string, err error) {
	if name = "state.json"; s.loki.URL == "" {
		name = "state-stdout.json"
	}
	if s.stateDir != "" {
		return s.stateDir, name, nil
	}
	if folder, err = s.request(diag).StateFolder(name); err != nil {
		return "", "", usageError{err}
	}
	return folder, name, nil
}

// daemonOptions gives those of a daemon that delivers nothing and remembers nothing.
func (s *settings) daemonOptions(in *inputs.Set, diag *diagnostics) daemon.Options {
	return daemon.Options{
		Sources: in.Sources(), Lookback: s.lookback.orHorizon(), Accounts: s.accounts,
		OnLoad: func(state *stages.State) {
			if !in.HasStore() && store.Forget(state) {
				stages.ForgetCensus(state)
			}
		},
		Sink: slog.DiscardHandler, Flush: func(context.Context) error { return nil },
		OnSkip: diag.skip, OnProblem: diag.problem, OnCaughtUp: func(pipeline.Totals) {},
	}
}

// stopWithin bounds the wait for a part that cannot be interrupted, such as a
// write to a pipe that nobody reads. What it has not saved, the next start repeats.
const stopWithin = 4 * time.Second

// runServices runs parts until ctx ends or one of them fails.
func runServices(ctx context.Context, parts ...services.Service) error {
	manager, err := services.NewManager(parts...)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	manager.AddListener(services.NewManagerListener(nil, nil, func(services.Service) { stop() }))
	if err := manager.StartAsync(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	_ = manager.AwaitStopped(patience)
	var errs []error
	for _, part := range parts {
		errs = append(errs, part.FailureCase())
	}
	return errors.Join(errs...)
}
