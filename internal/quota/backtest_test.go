package quota_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

var (
	btSeed     = flag.Uint64("backtest.seed", 101, "the first seed of the simulated traffic")
	btRuns     = flag.Uint64("backtest.runs", 3, "how many seeds to simulate, four weeks each")
	btArchives = flag.String("backtest.archives", "", "archive folders to backtest, as a list like PATH")
)

// btLoads scale the traffic of successive runs, which is near what the pool can bear.
var btLoads = []float64{1.05, 0.8, 1.3}

func btPlans(n int, plans ...[]simWindow) [][]simWindow { return slices.Repeat(plans, n) }

var btScenarios = []struct {
	name    string
	traffic simTraffic
	// worst is a little above what was measured, to catch a change for the worse.
	worst map[string]btFigures
}{
	{"steady", simTraffic{plans: btPlans(5, simSmall), shape: simSteady, perHour: 100},
		map[string]btFigures{"5h": {35, 15, 18}, "pool": {25, 17, 17}}},
	{"shifting", simTraffic{plans: btPlans(5, simSmall), shape: simShifting, perHour: 80},
		map[string]btFigures{"5h": {45, 20, 25}, "pool": {35, 15, 33}}},
	{"shifting, sticky", simTraffic{plans: btPlans(5, simSmall), shape: simShifting, perHour: 80, stay: 0.98},
		map[string]btFigures{"5h": {50, 35, 22}, "pool": {42, 22, 35}}},
	{"workdays", simTraffic{plans: btPlans(5, simSmall), shape: simWorkdays, perHour: 120},
		map[string]btFigures{"5h": {42, 18, 33}, "pool": {55, 20, 50}}},
	{"workdays, mixed", simTraffic{plans: btPlans(2, simTight, simLarge, simWeekly), shape: simWorkdays, perHour: 280},
		map[string]btFigures{"5h": {45, 15, 30}, "7d": {60, 35, 30}, "pool": {90, 15, 35}}},
	{"steady, weekly", simTraffic{plans: btPlans(4, simWeekly), shape: simSteady, perHour: 38},
		map[string]btFigures{"7d": {30, 10, 10}, "pool": {20, 12, 10}}},
	{"workdays, weekly", simTraffic{plans: btPlans(4, simWeekly), shape: simWorkdays, perHour: 140},
		map[string]btFigures{"7d": {75, 38, 55}, "pool": {72, 30, 60}}},
}

const btHeader = `| traffic | of | events | error, % | missed, % | false alarms, % | hours of alarm |
|---|---|--:|--:|--:|--:|--:|`

// btPrint prints table rows, with each figure as "ours / naive".
func btPrint(name string, scores map[string]*btScore) {
	for _, of := range slices.Sorted(maps.Keys(scores)) {
		if s := scores[of]; s.events > 0 || s.alarms[btOurs] > 0 {
			fmt.Println(strings.ReplaceAll(fmt.Sprintf("| %s | %s | %s |", name, of, s), "NaN", "-"))
		}
	}
}

func TestBacktest(t *testing.T) {
	fmt.Println(btHeader)
	for _, sc := range btScenarios {
		scores := map[string]*btScore{}
		for run := range *btRuns {
			judge, pool, traffic := newBtJudge(scores), &quota.Pool{}, sc.traffic
			traffic.perHour *= btLoads[run%uint64(len(btLoads))]
			require.NoError(t, traffic.run(pool, *btSeed+run, 28, quota.Listener{Beat: judge.beat}))
			judge.settlePool(0, pool.Now.Unix())
		}
		btPrint(sc.name, scores)
		for of, worst := range sc.worst {
			got := scores[of].figures(btOurs)
			assert.LessOrEqual(t, got.medianError, worst.medianError, "%s, %s: error", sc.name, of)
			assert.LessOrEqual(t, got.missed, worst.missed, "%s, %s: misses", sc.name, of)
			assert.LessOrEqual(t, got.falseAlarms, worst.falseAlarms, "%s, %s: false alarms", sc.name, of)
		}
	}
}

func TestBacktestArchives(t *testing.T) {
	if *btArchives == "" {
		t.Skip("needs -backtest.archives")
	}
	fmt.Println(btHeader)
	for _, folder := range filepath.SplitList(*btArchives) {
		var state stages.State
		judge := newBtJudge(map[string]*btScore{})
		listen := pipeline.Func(func(_ context.Context, r slog.Record, _ slog.Handler) error {
			if entry.Event(r) != "pool" {
				return nil
			}
			return judge.beat(stages.Pool(&state))
		})
		sink := listen(slog.NewJSONHandler(io.Discard, &slog.HandlerOptions{Level: slog.LevelDebug}))
		_, err := pipeline.Replay(t.Context(), pipeline.Chain(sink, stages.Default(stages.Options{State: &state})...), []string{folder}, pipeline.Options{})
		require.NoError(t, err)
		require.NotEmpty(t, judge.cycles, "%s has no readings", folder)
		judge.settlePool(0, stages.Pool(&state).Time.Unix())
		btPrint(filepath.Base(folder), judge.scores)
	}
}
