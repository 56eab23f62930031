package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
)

var replayCommand = command{
	name: "replay", summary: "Read to the end, and print or push the entries", run: runReplay,
	examples: []string{"--since 2h", "--loki.url http://localhost:3100 replica-1/ replica-2/", "--format json - < event.json"},
	flags:    []string{"format", "since", "tap", "loki."},
}

func runReplay(ctx context.Context, s *settings, diag *diagnostics) error {
	out, err := newOutput(s, diag)
	if err != nil {
		return err
	}
	in, err := s.request(diag).Find(ctx)
	if err != nil {
		return err
	}
	if in.HasStore() && out.loki != nil {
		collectSooner()
	} else if in.HasStore() {
		collectLater()
	}
	if s.since.End {
		return usagef("--since takes a time, not end")
	}
	// What came before --since is read for the blocks that were running then, and gives no entries.
	var readSince time.Time
	if !s.since.IsNow() {
		out.since = s.since.Before(time.Now())
		readSince = out.since.Add(-quota.Horizon)
	}
	var state stages.State
	counts := map[string]int{}
	var sinkErr error
	count := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		counts[entry.Event(r)]++
		sinkErr = next.Handle(ctx, r)
		return sinkErr
	})
	chain := pipeline.Chain(from(out.since)(count(out.sink)), out.tapped(stages.Default(stages.Options{Accounts: s.accounts, State: &state, OnSkip: diag.skip}))...)
	read, err := pipeline.Replay(ctx, chain, nil, pipeline.Options{
		Sources: in.Sources(), Sparse: !chain.Enabled(ctx, slog.LevelDebug), Since: readSince, OnSkip: diag.skip, OnProgress: func(t pipeline.Totals) {
			_ = out.stdout.Flush() // the writer keeps the error for the next entry
			diag.progress(t)
		},
	})
	if sinkErr == nil && ctx.Err() == nil {
		err = errors.Join(err, out.flush(ctx))
	} else {
		_ = out.stdout.Flush()
	}

	if read.Files+read.Rows > 0 {
		snapshot := stages.Pool(&state)
		if err = errors.Join(err, diag.membership(&snapshot)); diag.terminal && len(snapshot.Rows) > 0 {
			diag.write("\n" + screen.Status(&snapshot, styleOf(diag.out), 0) + "\n")
		}
		summarizeReplay(diag, read, counts)
		out.summarize(diag)
	}
	if out.loki != nil {
		err = errors.Join(err, out.loki.Stats().Err())
	}
	return err
}

func summarizeReplay(diag *diagnostics, read pipeline.Totals, counts map[string]int) {
	var parts []string
	for _, event := range field.Events {
		if counts[event] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[event], event))
		}
	}
	entries := "entries: " + strings.Join(parts, ", ")
	if len(parts) == 0 {
		entries = "no entries; quotalog probe says why"
	}
	diag.say("read %s in %s; %s", amount(read), time.Since(diag.began).Round(time.Millisecond), entries)
	if read.Unfinished > 0 {
		diag.say("the last gzip member of %s is unfinished, as is normal while codex-lb writes", screen.Count(read.Unfinished, "file"))
	}
	diag.summarizeSkips(diag.skips)
}

// amount spells what was read.
func amount(read pipeline.Totals) string {
	var parts []string
	if read.Rows > 0 {
		parts = append(parts, screen.Count(read.Rows, "row"))
	}
	if read.Files > 0 || read.Rows == 0 {
		parts = append(parts, fmt.Sprintf("%s in %s (%s)", screen.Count(read.Lines, "line"), screen.Count(read.Files, "file"), screen.Bytes(read.Bytes)))
	}
	return strings.Join(parts, " and ")
}
