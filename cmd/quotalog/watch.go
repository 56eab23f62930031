package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/grafana/dskit/services"
	"golang.org/x/term"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/stages/pool"
)

const refreshEvery = time.Second

// glance gives the pool, if there is one to show, and what else the user has to know.
type glance func(context.Context) (snapshot *pool.Snapshot, notes []string)

func watchStatus(ctx context.Context, s *settings, diag *diagnostics) error {
	if !s.at.isNow() {
		return usagef("--watch shows the present; leave out --at")
	}
	var parts []services.Service
	look := s.glanceAtServer(diag)
	if s.server == "" {
		opts := s.tailOptions(diag)
		opts.Lookback += time.Duration(s.history)
		opts.Sink, opts.Flush, opts.OnCaughtUp = slog.DiscardHandler, func(context.Context) error { return nil }, func(source.Totals) {}
		t := daemon.New(opts)
		parts, look = t.Services(), glanceAtTail(t)
	}
	draw := func(ctx context.Context) error {
		snapshot, notes := look(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no failure
		}
		if isTerminal(os.Stdout) && !s.json {
			return s.redraw(snapshot, notes)
		}
		for _, note := range notes {
			diag.problem(errors.New(note))
		}
		if snapshot == nil {
			return nil
		}
		return s.printStatus(ctx, snapshot)
	}
	return runServices(ctx, append(parts, services.NewTimerService(refreshEvery, draw, draw, nil))...)
}

func (s *settings) glanceAtServer(diag *diagnostics) glance {
	return func(ctx context.Context) (*pool.Snapshot, []string) {
		snapshot, err := s.snapshot(ctx, diag)
		if err != nil {
			return nil, []string{err.Error()}
		}
		return snapshot, nil
	}
}

func glanceAtTail(t *daemon.Tail) glance {
	return func(context.Context) (*pool.Snapshot, []string) {
		// A small archive is read at once, and the first screen should show it.
		v := t.View()
		for began := time.Now(); !v.Ready && time.Since(began) < refreshEvery; v = t.View() {
			time.Sleep(refreshEvery / 50)
		}
		if !v.Ready {
			return nil, append([]string{"reading: " + screen.Bytes(v.Read.Bytes)}, v.Problems...)
		}
		return &v.Snapshot, v.Problems
	}
}

// redraw puts the notes on the screen too, since it wipes out what stderr said.
func (s *settings) redraw(snapshot *pool.Snapshot, notes []string) error {
	var text strings.Builder
	for _, note := range notes {
		text.WriteString(note + "\n")
	}
	if snapshot != nil {
		text.WriteString(screen.Status(snapshot, styleOf(os.Stdout), time.Duration(s.history)))
	}
	_, height, _ := term.GetSize(int(os.Stdout.Fd()))
	_, err := os.Stdout.WriteString(screen.Redraw(text.String(), height))
	return err
}
