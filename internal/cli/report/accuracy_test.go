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
	runs      = flag.Uint64("backtest.runs", 0, "how many seeds of each kind of traffic to simulate")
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

var traffic = []struct {
	name   string
	change func(*poolsim.Scenario)
}{
	{"plain", func(*poolsim.Scenario) {}},
	{"working days only", func(s *poolsim.Scenario) { s.Shape = poolsim.Workdays }},
	{"4 retries of each failure", func(s *poolsim.Scenario) { s.Retries = 4 }},
	{"1 retry", func(s *poolsim.Scenario) { s.Retries = 1 }},
	{"sticky for 100 turns", func(s *poolsim.Scenario) { s.Stay = 0.99 }},
	{"30% with no cost", func(s *poolsim.Scenario) { s.Unpriced = 0.3 }},
	{"readings 5 minutes late", func(s *poolsim.Scenario) { s.Lag = 5 }},
	{"4 retries, sticky, no cost and late", func(s *poolsim.Scenario) { s.Retries, s.Stay, s.Unpriced, s.Lag = 4, 0.99, 0.3, 5 }},
}

func (w *worst) withinBounds() bool {
	return w.outage <= 2 && w.size <= 10 && w.outside <= 5 && w.whatIf <= 15
}

func TestTheReportAgreesWithTheTruth(t *testing.T) {
	for _, i := range []int{0, len(traffic) - 1} {
		s, w := usual, worst{}
		traffic[i].change(&s)
		w.compare(t, s)
		assert.True(t, w.withinBounds(), "%s: %+v", traffic[i].name, w)
	}
}

func TestBacktest(t *testing.T) {
	if *runs == 0 {
		t.Skip("it needs -backtest.runs")
	}
	fmt.Println("| traffic | outage time, % | size, % | outside, points | what-if, % | runs within all bounds |\n|---|--:|--:|--:|--:|--:|")
	for _, kind := range traffic {
		s, all, good := usual, worst{}, 0
		kind.change(&s)
		for run := range *runs {
			var w worst
			s.Seed = *firstSeed + run
			if w.compare(t, s); w.withinBounds() {
				good++
			}
			all = worst{max(all.outage, w.outage), max(all.size, w.size), max(all.outside, w.outside), max(all.whatIf, w.whatIf)}
		}
		fmt.Printf("| %s | %.1f | %.1f | %.1f | %.1f | %d of %d |\n", kind.name, all.outage, all.size, all.outside, all.whatIf, good, *runs)
	}
}
