package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/daemon/api"
	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/daemon/metrics"
	"github.com/quotalog/quotalog/internal/source"
)

func runTail(ctx context.Context, s *settings, diag *diagnostics) error {
	s.loki.Follow, s.loki.OnProblem = true, diag.problem
	out, err := newOutput(s, diag)
	if err != nil {
		return err
	}
	folder, name, err := s.stateFile()
	if err != nil {
		return err
	}
	state, err := checkpoint.Open(folder, name)
	if err != nil {
		return err
	}
	defer func() { _ = state.Close() }()

	opts := s.tailOptions(diag)
	opts.State, opts.Sink, opts.Flush, opts.Loki = state, out.sink, out.flush, out.loki
	opts.OnCaughtUp = func(read source.Totals) {
		diag.say("caught up after %s in %s; following", screen.Count(read.Lines, "line"), screen.Count(read.Files, "file"))
		out.summarize(diag)
	}
	t := daemon.New(opts)
	meters, err := metrics.New(ctx, t.View, buildVersion(), diag.problem)
	if err != nil {
		return usageError{err}
	}
	parts := append(t.Services(), meters.Service())
	if s.listen != "" {
		listener, err := api.Listen(ctx, s.listen)
		if err != nil {
			return err
		}
		diag.say("listening on http://%s", listener.Addr())
		parts = append(parts, api.Service(listener, api.Handler(t.View, meters)))
	}
	return runServices(ctx, parts...)
}

func (s *settings) tailOptions(diag *diagnostics) daemon.Options {
	return daemon.Options{
		Paths: s.paths, Stdin: os.Stdin, Lookback: time.Duration(s.lookback), Accounts: s.accounts,
		OnSkip: diag.skip, OnProblem: diag.problem,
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
