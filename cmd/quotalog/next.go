package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/pipeline"
)

func runNext(ctx context.Context, s *settings, diag *diagnostics) error {
	snapshot, err := s.snapshot(ctx, diag)
	if err != nil {
		return err // a part of the input could hold the very block that matters
	}
	row := snapshot.Next(s.model)
	switch {
	case row == nil:
		diag.say("no account is known for this model at %s", screen.Instant(snapshot.Time.Unix()))
		return errAnswerIsNo
	case s.json:
		err = pipeline.JSON(os.Stdout).Handle(ctx, entry.OfRow(snapshot.Time, row))
	case row.Available():
		_, err = fmt.Println(row.Account)
	}
	switch {
	case err != nil, row.Available():
		return err
	case row.ReturnsAt == 0:
		diag.say("no account is free, and none has a known time of return")
	default:
		diag.say("no account is free; %s returns first, in %s, at %s", row.Account,
			screen.Span(row.ReturnsAt-snapshot.Time.Unix()), time.Unix(row.ReturnsAt, 0).UTC().Format(time.RFC3339))
	}
	return errAnswerIsNo
}
