package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/pool"
)

var statusCommand = command{
	name: "status", summary: "Show who is blocked, by which window, and until when", run: runStatus,
	examples: []string{"", "--watch", "--at 14:05 --history 7d", "--server localhost:9464 --json"},
	flags:    []string{"at", "history", "json", "watch", "server", "lookback"},
}

func runStatus(ctx context.Context, s *settings, diag *diagnostics) error {
	if s.json && s.history > 0 {
		return usagef("--history is a picture, so it has no JSON; replay --format json gives each block's entries")
	}
	if s.watch {
		return watchStatus(ctx, s, diag)
	}
	snapshot, err := s.snapshot(ctx, diag)
	if snapshot == nil {
		return err
	}
	return errors.Join(s.printStatus(ctx, snapshot), err)
}

func (s *settings) printStatus(ctx context.Context, snapshot *pool.Snapshot) error {
	out := bufio.NewWriter(os.Stdout)
	if s.json {
		lines := pipeline.JSON(out)
		for r := range entry.OfSnapshot(snapshot) {
			_ = lines.Handle(ctx, r) // Flush gives the error
		}
	} else {
		_, _ = out.WriteString(screen.Status(snapshot, styleOf(os.Stdout), time.Duration(s.history)))
	}
	return out.Flush()
}
