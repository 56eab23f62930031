package forecast_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/poolsim"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
)

var (
	firstSeed = flag.Uint64("backtest.seed", 101, "the first seed of the simulated traffic")
	runs      = flag.Uint64("backtest.runs", 0, "how many seeds of each kind of traffic to simulate, four weeks each")
	archives  = flag.String("backtest.archives", "", "archive folders to backtest, as a list like PATH")
	only      = flag.String("backtest.only", "", "run only the kinds of traffic whose name has this text")
)

var (
	short  = slices.Repeat([]string{"team"}, 5)
	weekly = slices.Repeat([]string{"prolite"}, 4)
	mixed  = []string{"plus", "plus", "prolite", "plus", "pro"}
)

// Each load is near what the pool can bear, where the call is hardest.
var traffic = []struct {
	name string
	poolsim.Scenario
}{
	{"workdays, 5h", poolsim.Scenario{Shape: poolsim.Workdays, Plans: short, Load: 0.25}},
	{"workdays, weekly", poolsim.Scenario{Shape: poolsim.Workdays, Plans: weekly, Load: 1.1}},
	{"workdays, mixed", poolsim.Scenario{Shape: poolsim.Workdays, Plans: mixed, Load: 1}},
	{"workdays, mixed, archive only", poolsim.Scenario{Shape: poolsim.Workdays, Plans: mixed, Load: 1, Archive: true}},
	{"workdays, mixed, rough", poolsim.Scenario{Shape: poolsim.Workdays, Plans: mixed, Load: 1, Stay: 0.98, Retries: 3, Unpriced: 0.2, Lag: 3, Outside: 4}},
	{"team, mixed", poolsim.Scenario{Shape: poolsim.Team, Plans: mixed, Load: 1.1}},
	{"steady, 5h", poolsim.Scenario{Shape: poolsim.Steady, Plans: short, Load: 0.84}},
	{"steady, weekly", poolsim.Scenario{Shape: poolsim.Steady, Plans: weekly, Load: 1.1}},
	{"shifting, 5h", poolsim.Scenario{Shape: poolsim.Shifting, Plans: short, Load: 0.8}},
	{"shifting, 5h, sticky", poolsim.Scenario{Shape: poolsim.Shifting, Plans: short, Load: 0.8, Stay: 0.98}},
}

// loads scale the traffic of successive runs.
var loads = []float64{1.05, 0.8, 1.3}

// judged gives a chain whose heartbeats go to the judge. Only those at its steps get forecasts.
func judged(j *judge) slog.Handler {
	var opts stages.Options
	judge := func(all bool) pipeline.Stage {
		return pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
			if s := pool.SnapshotOf(r); s != nil && (all || s.Time.Unix()%step != 0) {
				j.beat(s)
			} else if !all {
				return next.Handle(ctx, r)
			}
			return nil
		})
	}
	return pipeline.Chain(pipeline.JSON(nil), stages.Select(opts), stages.Normalize(opts), stages.Reduce(opts), stages.Classify(),
		stages.Dedupe(opts), stages.Track(opts), judge(false), stages.Settle(opts), stages.Forecast(opts), judge(true))
}

func backtest(t *testing.T, s poolsim.Scenario, runs uint64) map[string]*score {
	t.Helper()
	scores, load := map[string]*score{}, s.Load
	for run := range runs {
		j := newJudge(scores)
		s.Seed, s.Days, s.Load = *firstSeed+run, 28, load*loads[run%uint64(len(loads))]
		truth, err := s.Run(t.Context(), judged(j))
		require.NoError(t, err)
		j.settlePool(0, truth.End.Unix())
	}
	return scores
}

const tableHeader = `| traffic | of | events | error, % | missed, % | false alarms, % | hours of alarm |
|---|---|--:|--:|--:|--:|--:|`

// printRows gives each figure as "ours / naive".
func printRows(name string, scores map[string]*score) {
	for _, of := range slices.Sorted(maps.Keys(scores)) {
		if s := scores[of]; s.events > 0 {
			fmt.Println(strings.ReplaceAll(fmt.Sprintf("| %s | %s | %s |", name, of, s), "NaN", "-"))
		}
	}
}

func TestThePoolsForecastHalvesTheNaiveErrorOnWorkingDays(t *testing.T) {
	s := backtest(t, traffic[2].Scenario, 3)["pool"]
	got := s.figures(ours)
	assert.Less(t, got.medianError, s.figures(naive).medianError/2)
	assert.Less(t, got.falseAlarms, 20.0)
	assert.Less(t, got.missed, 20.0)
}

func TestBacktest(t *testing.T) {
	if *runs == 0 {
		t.Skip("it needs -backtest.runs")
	}
	fmt.Println(tableHeader)
	for _, kind := range traffic {
		if strings.Contains(kind.name, *only) {
			printRows(kind.name, backtest(t, kind.Scenario, *runs))
		}
	}
}

func TestBacktestArchives(t *testing.T) {
	if *archives == "" {
		t.Skip("it needs -backtest.archives")
	}
	fmt.Println(tableHeader)
	for _, folder := range filepath.SplitList(*archives) {
		j := newJudge(map[string]*score{})
		read, err := pipeline.Replay(t.Context(), judged(j), []string{folder}, pipeline.Options{})
		require.NoError(t, err)
		require.NotEmpty(t, j.cycles, "%s has no readings", folder)
		j.settlePool(0, read.Newest.Unix())
		printRows(filepath.Base(folder), j.scores)
	}
}
