package report_test

import (
	"flag"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/cli/report"
	"github.com/quotalog/quotalog/internal/testkit/poolsim"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

var (
	firstSeed = flag.Uint64("backtest.seed", 101, "the first seed of the simulated traffic")
	runs      = flag.Uint64("backtest.runs", 0, "how many seeds of each kind of traffic to simulate; by default, one of two kinds")
)

const day = 24 * time.Hour

var usual = poolsim.Scenario{
	Seed: 101, Days: 14, Plans: []string{"plus", "plus", "prolite", "plus"}, Shape: poolsim.Team, Load: 1.4, Outside: 4, ResetDay: 6.3,
}

func chain(state *stages.State) slog.Handler {
	return pipeline.Chain(slog.DiscardHandler, report.Stages(stages.Options{State: state}, 32*day)...)
}

func simulate(t testing.TB, s poolsim.Scenario) (*stages.State, poolsim.Truth) {
	t.Helper()
	var state stages.State
	truth, err := s.Run(t.Context(), chain(&state))
	require.NoError(t, err)
	return &state, truth
}

func whole(t testing.TB, s poolsim.Scenario) (*report.Report, poolsim.Truth) {
	t.Helper()
	state, truth := simulate(t, s)
	return report.Build(state, poolsim.Start, truth.End), truth
}

// worst holds the largest errors, as percentages.
type worst struct{ outage, size, outside, whatIf float64 }

func (w *worst) compare(t *testing.T, s poolsim.Scenario) {
	t.Helper()
	got, truth := whole(t, s)
	require.Positive(t, truth.Failed)
	assert.Equal(t, truth.Requests, *got.Requests)
	assert.Equal(t, truth.Failed, *got.FailedRequests)
	assert.InDeltaMapValues(t, truth.CostByKey, got.CostByKey, 1e-6)
	off := func(most *float64, got, want, of float64) { *most = max(*most, 100*math.Abs(got-want)/of) }
	off(&w.outage, float64(got.OutageSeconds), truth.OutageSeconds, truth.OutageSeconds)
	for i, want := range truth.Accounts {
		a := got.Accounts[i]
		assert.Empty(t, a.SizeChanges, "seed %d", s.Seed)
		require.NotNil(t, a.OutsideShare)
		off(&w.outside, *a.OutsideShare, want.OutsideShare, 1)
		for j, size := range slices.Backward(want.SizeUSD) {
			off(&w.size, a.SizeUSD[[]string{"5h", "7d"}[j+2-len(want.SizeUSD)]], size, size)
		}
	}
	require.Len(t, got.WhatIf, 6, got.Notes)
	for _, guess := range got.WhatIf {
		if guess.Count > 0 {
			s.Add = slices.Repeat([]string{guess.Add}, guess.Count)
			other, err := s.Run(t.Context(), slog.DiscardHandler)
			require.NoError(t, err)
			off(&w.whatIf, float64(guess.FailedRequests), float64(other.Failed), float64(truth.Failed))
		}
	}
}

func TestTheReportAgreesWithTheTruth(t *testing.T) {
	fmt.Println("| traffic | outage time, % | size, % | outside, points | what-if, % |\n|---|--:|--:|--:|--:|")
	for _, kind := range []struct {
		name   string
		change func(*poolsim.Scenario)
	}{
		{"plain", func(*poolsim.Scenario) {}},
		{"working days only", func(s *poolsim.Scenario) { s.Shape = poolsim.Workdays }},
		{"retries", func(s *poolsim.Scenario) { s.Retries = 4 }},
		{"one retry", func(s *poolsim.Scenario) { s.Retries = 1 }},
		{"sticky", func(s *poolsim.Scenario) { s.Stay = 0.99 }},
		{"no cost", func(s *poolsim.Scenario) { s.Unpriced = 0.3 }},
		{"lag", func(s *poolsim.Scenario) { s.Lag = 5 }},
		{"all four", func(s *poolsim.Scenario) { s.Retries, s.Stay, s.Unpriced, s.Lag = 4, 0.99, 0.3, 5 }},
	} {
		if *runs == 0 && kind.name != "plain" && kind.name != "all four" {
			continue
		}
		s, w := usual, worst{}
		kind.change(&s)
		for run := range max(*runs, 1) {
			s.Seed = *firstSeed + run
			w.compare(t, s)
		}
		fmt.Printf("| %s | %.1f | %.1f | %.1f | %.1f |\n", kind.name, w.outage, w.size, w.outside, w.whatIf)
		assert.Less(t, w.outage, 2.0, kind.name)
		assert.Less(t, w.size, 10.0, kind.name)
		assert.Less(t, w.outside, 5.0, kind.name)
		assert.Less(t, w.whatIf, 15.0, kind.name)
	}
}
