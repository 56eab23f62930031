package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/cli/report"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

var reportCommand = command{
	name: "report", summary: "Show what outages cost, who used the quota, and whether another account would help", run: runReport,
	examples: []string{"", "--since 30d --all", "--since 2026-09-01 --at 2026-10-01 --json"},
	flags:    []string{"since", "at", "json", "all", "lookback"},
}

const day = 24 * time.Hour

// reportStart gives the start of a report that ends at a time.
func (s *settings) reportStart(end time.Time) time.Time {
	if s.since.IsNow() {
		return end.Add(-7 * day)
	}
	return s.since.Before(end)
}

func runReport(ctx context.Context, s *settings, diag *diagnostics) error {
	at, lookback := s.at.Before(time.Now()), s.lookback.orHorizon()
	if s.since.End || !s.reportStart(at).Before(at) {
		return usagef("--since has to lie before --at, which is now by default")
	}
	if !s.lookback.given { // in whole days, so that the cache serves the next run too
		lookback = max(lookback, min(at.Sub(s.reportStart(at)), 100*365*day).Truncate(day)+2*day)
	}
	state, err := s.answer(ctx, diag, question{name: "report", lookback: lookback, stages: func(opts stages.Options) []pipeline.Stage {
		return report.Stages(opts, lookback)
	}})
	if state == nil {
		return err
	}
	snapshot := stages.Pool(state)
	if err := diag.membership(&snapshot); err != nil {
		return err
	}
	start := s.reportStart(snapshot.Time)
	if !start.Before(snapshot.Time) {
		return errors.Join(err, errors.New("the records end before --since"))
	}
	r := report.Build(state, start, snapshot.Time)
	if err != nil {
		r.Notes = append(r.Notes, "A part of the input could not be read, so the figures may be too low.")
	}
	if s.json {
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(r))
	}
	_, printErr := os.Stdout.WriteString(r.Screen(styleOf(os.Stdout), s.all))
	return errors.Join(err, printErr)
}
