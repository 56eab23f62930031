package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/grafana/dskit/services"
	"golang.org/x/term"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/screen"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/internal/tail"
)

func watchStatus(ctx context.Context, s *settings, diag *diagnostics) error {
	if !s.at.isNow() {
		return usagef("--watch shows the present; leave out --at")
	}
	var parts []services.Service
	// current gives the pool, or else the reason why there is none to show.
	current := func(ctx context.Context) (*quota.Snapshot, string) {
		snapshot, err := s.snapshot(ctx, diag)
		if err != nil {
			return nil, err.Error()
		}
		return snapshot, ""
	}
	if s.server == "" {
		opts := s.tailOptions(diag)
		opts.Sink, opts.Flush, opts.OnCaughtUp = slog.DiscardHandler, func(context.Context) error { return nil }, func(source.Totals) {}
		t := tail.New(opts)
		parts = t.Services()
		current = func(context.Context) (*quota.Snapshot, string) {
			v := t.View()
			if !v.Ready {
				return nil, "reading: " + screen.Bytes(v.Read.Bytes)
			}
			return &v.Snapshot, ""
		}
	}

	draw := func(ctx context.Context) error {
		snapshot, waiting := current(ctx)
		switch {
		case isTerminal(os.Stdout) && !s.json:
			_, height, _ := term.GetSize(int(os.Stdout.Fd()))
			text := waiting + "\n"
			if snapshot != nil {
				text = screen.Status(snapshot, styleOf(os.Stdout), time.Duration(s.history))
			}
			_, err := os.Stdout.WriteString(screen.Redraw(text, height))
			return err
		case snapshot == nil:
			diag.problem(errors.New(waiting))
			return nil
		default:
			return s.printStatus(ctx, snapshot)
		}
	}
	return runServices(ctx, append(parts, services.NewTimerService(time.Second, draw, draw, nil))...)
}
