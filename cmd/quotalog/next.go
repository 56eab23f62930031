package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/daemon/api"
	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/pool"
)

var nextCommand = command{
	name: "next", summary: "Print the account to use; exit 3 if none is free", run: runNext,
	examples: []string{"--model gpt-5.5", "--wait && codex exec 'fix the build'", "--server localhost:9464 --model gpt-5.3-codex-spark"},
	flags:    []string{"model", "wait", "json", "at", "server", "lookback"},
}

func runNext(ctx context.Context, s *settings, diag *diagnostics) error {
	ask := s.snapshot
	if s.wait {
		ask = s.waitForAccount
	}
	snapshot, err := ask(ctx, diag)
	if err != nil {
		return err // a part of the input could hold the very block that matters
	}
	row := snapshot.Next(s.model)
	switch {
	case row == nil:
	case s.json:
		err = pipeline.JSON(os.Stdout).Handle(ctx, entry.OfRow(snapshot.Time, row))
	case row.Available():
		_, err = fmt.Println(row.Account)
	}
	if err != nil || isFree(row) {
		return err
	}
	diag.say("%s", whyNone(snapshot, row))
	return errAnswerIsNo
}

func isFree(row *pool.Row) bool { return row != nil && row.Available() }

func whyNone(snapshot *pool.Snapshot, first *pool.Row) string {
	switch {
	case first == nil:
		return "no account is known for this model at " + screen.Instant(snapshot.Time.Unix())
	case first.ReturnsAt == 0:
		return "no account is free, and none has a known time of return"
	default:
		return fmt.Sprintf("no account is free; %s returns first, in %s, at %s", cmp.Or(first.Name, first.Account),
			screen.Span(first.ReturnsAt-snapshot.Time.Unix()), time.Unix(first.ReturnsAt, 0).Format(time.RFC3339))
	}
}

// waitForAccount gives the first snapshot in which an account is free. It
// follows the input, since one can return before its time.
func (s *settings) waitForAccount(ctx context.Context, diag *diagnostics) (free *pool.Snapshot, err error) {
	if !s.at.IsNow() {
		return nil, usagef("--wait waits for the present; leave out --at")
	}
	// A follower lets the latest refusals wait for better records of them, so its
	// "free" is checked by a read to the end. Stdin cannot be read a second time.
	check := func(followed *pool.Snapshot) (*pool.Snapshot, error) { return followed, nil }
	if !slices.Contains(s.paths, file.Stdin) {
		check = func(*pool.Snapshot) (*pool.Snapshot, error) { return s.snapshot(ctx, diag) }
		switch snapshot, err := check(nil); {
		case errors.Is(err, api.ErrNotReady):
		case err != nil, isFree(snapshot.Next(s.model)):
			return snapshot, err
		default:
			diag.say("%s; waiting", whyNone(snapshot, snapshot.Next(s.model)))
		}
	}
	waiting, done := context.WithCancel(ctx)
	defer done()
	err = s.keepLooking(waiting, diag, func(l look) error {
		for _, text := range l.unreadable {
			diag.problem(errors.New(text))
		}
		if l.snapshot == nil || len(l.unreadable) > 0 || !isFree(l.snapshot.Next(s.model)) {
			return nil
		}
		if snapshot, err := check(l.snapshot); err != nil {
			diag.problem(err)
		} else if isFree(snapshot.Next(s.model)) {
			free = snapshot
			done()
		}
		return nil
	})
	return free, cmp.Or(err, ctx.Err())
}
