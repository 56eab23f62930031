package main

import (
	"bufio"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/daemon/api"
	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
)

func runStatus(ctx context.Context, s *settings, diag *diagnostics) error {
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

// oldData is the age past which an answer for now comes with a warning.
const oldData = 24 * time.Hour

// snapshot gives the pool at the time asked for. If only some paths could be
// read, it gives both a snapshot and an error.
func (s *settings) snapshot(ctx context.Context, diag *diagnostics) (*pool.Snapshot, error) {
	if s.server != "" {
		if !s.at.isNow() {
			return nil, usagef("--server answers for now only; leave out --at")
		}
		snapshot, err := api.Fetch(ctx, s.server)
		if err != nil {
			return nil, err
		}
		return &snapshot, nil
	}

	var state stages.State
	chain := pipeline.Chain(slog.DiscardHandler, stages.Default(stages.Options{Accounts: s.accounts, State: &state, OnSkip: diag.skip})...)
	read, err := pipeline.Replay(ctx, chain, s.paths, pipeline.Options{
		Since: s.reference().Add(-time.Duration(s.lookback + s.history)), Until: s.at.time, OnSkip: diag.skip, OnProgress: diag.progress,
	})
	diag.clearProgress()
	diag.summarizeSkips()
	if ctx.Err() != nil || err != nil && read.Newest.IsZero() {
		return nil, err
	}
	if age := time.Since(read.Newest); s.at.isNow() && !read.Newest.IsZero() && age > oldData {
		diag.say("only old data: the newest record is from %s, %s ago; --at end shows the pool as it was then",
			screen.Instant(read.Newest.Unix()), screen.Span(int64(age.Seconds())))
	}
	if !s.at.end || read.Newest.IsZero() {
		at := s.at.time
		if at.IsZero() {
			at = time.Now().Truncate(time.Second)
		}
		err = errors.Join(err, chain.Handle(ctx, stages.Tick(at)))
	}
	return new(stages.Pool(&state)), err
}

// reference gives the time from which the lookback counts.
func (s *settings) reference() time.Time {
	switch {
	case s.at.end:
		entries, _ := source.List(s.paths) // Replay reports what cannot be listed
		return source.NewestHour(entries, time.Now())
	case s.at.isNow():
		return time.Now()
	default:
		return s.at.time
	}
}
