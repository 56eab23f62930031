package stages_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/poolsim"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

var busyWeek = poolsim.Scenario{Seed: 7, Days: 5, Plans: []string{"plus", "plus", "plus"}, Shape: poolsim.Team, Load: 1.3, Outside: 6}

// watched is a chain, and the typed values that have reached Describe.
type watched struct {
	slog.Handler
	level   slog.Level
	state   *stages.State
	changes []pool.HealthChange
	blocks  []pool.Change
	usage   []pool.Usage
	beat    *pool.Snapshot
}

func watch(level slog.Level) *watched {
	w := &watched{level: level, state: new(stages.State)}
	w.build()
	return w
}

func (w *watched) build() {
	all := stages.Default(stages.Options{State: w.state})
	all = all[:slices.IndexFunc(all, func(s pipeline.Stage) bool { return s.Name() == "describe" })]
	w.Handler = pipeline.Chain(slog.NewJSONHandler(nil, &slog.HandlerOptions{Level: w.level}), append(all, pipeline.Func(w.note))...)
}

func (w *watched) note(_ context.Context, r slog.Record, _ slog.Handler) error {
	if c := pool.HealthChangeOf(r); c != nil {
		w.changes = append(w.changes, *c)
	} else if c := pool.ChangeOf(r); c != nil && c.Ending == nil {
		w.blocks = append(w.blocks, *c)
	} else if u := pool.UsageOf(r); u != nil {
		w.usage = append(w.usage, *u)
	} else if s := pool.SnapshotOf(r); s != nil {
		w.beat = s
	}
	return nil
}

// restart goes on from the state as it is saved.
func (w *watched) restart(t testing.TB) {
	t.Helper()
	saved, err := json.Marshal(w.state)
	require.NoError(t, err)
	w.state = new(stages.State)
	require.NoError(t, json.Unmarshal(saved, w.state))
	w.build()
}

// play runs a scenario. Only the records that before lets pass reach the chain.
func (w *watched) play(t testing.TB, s poolsim.Scenario, before func(*turn.Turn) bool) poolsim.Truth {
	t.Helper()
	truth, err := s.Run(t.Context(), pipeline.Func(func(ctx context.Context, r slog.Record, _ slog.Handler) error {
		if before != nil && !before(turn.Of(r)) {
			return nil
		}
		return w.Handle(ctx, r)
	})(slog.DiscardHandler))
	require.NoError(t, err)
	return truth
}

// at sends a turn, so many minutes after the start.
func (w *watched) at(t *testing.T, minutes float64, tn turn.Turn) {
	t.Helper()
	tn.Time = poolsim.Start.Add(time.Duration(minutes * float64(time.Minute)))
	require.NoError(t, w.Handle(t.Context(), tn.Record()))
}

// forecasts gives what the stages after Track add to a snapshot.
func forecasts(s pool.Snapshot) (added []any) {
	for _, r := range s.Rows {
		for _, w := range r.Windows {
			added = append(added, w.SizeUSD, w.ExhaustsAt)
		}
	}
	return append(added, s.Totals)
}

func TestTheModelDependsOnTheInputAlone(t *testing.T) {
	plain := watch(slog.LevelInfo)
	plain.play(t, busyWeek, nil)
	for _, state := range pool.Healths {
		require.True(t, state == pool.Low || slices.ContainsFunc(plain.changes, func(c pool.HealthChange) bool { return c.Totals.State == state }), state)
	}

	other, dense, n := watch(slog.LevelDebug), busyWeek, 0
	dense.Dense = true
	other.play(t, dense, func(tn *turn.Turn) bool {
		if n++; n%997 == 0 {
			other.restart(t)
		} else if n%7 == 0 {
			require.NoError(t, other.Handle(t.Context(), (&turn.Turn{Kind: turn.Tick, Time: tn.Time}).Record()))
			stages.Pool(other.state)
		}
		return true
	})
	assert.Equal(t, plain.changes, other.changes, "heartbeats, ticks, unchanged readings, questions and restarts change nothing")
	assert.Equal(t, forecasts(stages.Pool(plain.state)), forecasts(*other.beat))
	assert.Equal(t, stages.Pool(other.state), *other.beat)
}

func TestTheModelForgetsWhatIsOver32DaysOld(t *testing.T) {
	s := poolsim.Scenario{Seed: 3, Days: 36, Plans: []string{"plus", "plus"}, Shape: poolsim.Team, Load: 1.2, Unpriced: 0.1}
	long, short := watch(slog.LevelInfo), watch(slog.LevelInfo)
	long.play(t, s, nil)
	short.play(t, s, func(tn *turn.Turn) bool {
		return tn.Kind == turn.Census || tn.Member != nil || tn.Time.After(poolsim.Start.AddDate(0, 0, 4))
	})
	want := stages.Pool(long.state)
	require.NotZero(t, want.Totals.ExhaustsAt)
	assert.Equal(t, forecasts(want), forecasts(stages.Pool(short.state)))
}

func TestPoolChangesAccountForEveryFailedRequest(t *testing.T) {
	w, s := watch(slog.LevelInfo), busyWeek
	s.Days, s.Lag = 7, 2
	truth := w.play(t, s, nil)
	w.at(t, 14*1440, turn.Turn{Kind: turn.Tick})
	var failed int64
	for i, c := range w.changes[1:] {
		assert.Equal(t, w.changes[i].Totals.State, c.Was)
		assert.Equal(t, c.Time.Unix()-w.changes[i].Time.Unix(), c.WasSeconds)
		if c.Was == pool.Empty {
			failed += c.FailedRequests
		}
	}
	require.Positive(t, truth.Failed)
	assert.Equal(t, truth.Failed, failed, "those that failed before a reading showed the outage belong to it")
}

func TestLowIsDampedAndEmptyIsNot(t *testing.T) {
	w := watch(slog.LevelInfo)
	set := func(minutes float64, standing turn.Standing, ids ...string) {
		for _, id := range ids {
			w.at(t, minutes, turn.Turn{Kind: turn.Membership, Account: id, Member: &turn.Member{Standing: standing}})
		}
	}
	w.at(t, 0, turn.Turn{Kind: turn.Census})
	set(0, turn.Paused, "a") // the pool is not empty for want of the rest of an instant
	set(0, turn.Active, "b", "c")
	for minutes := 1.0; minutes < 60; minutes += 4 {
		set(minutes, turn.Paused, "b")
		set(minutes+2, turn.Active, "b")
	}
	for minutes := 100.0; minutes < 160; minutes += 20 {
		set(minutes, turn.Paused, "b")
		set(minutes+10, turn.Active, "b")
	}
	set(200, turn.Paused, "b", "c")
	set(201, turn.Active, "c")
	set(300, turn.Removed, "a", "b", "c")
	w.at(t, 400, turn.Turn{Kind: turn.Tick})

	var got []string
	for _, c := range w.changes {
		got = append(got, c.Time.Format("15:04 ")+string(c.Totals.State))
	}
	assert.Equal(t, []string{"01:45 low", "02:45 ok", "03:20 empty", "03:21 low", "05:00 empty"}, got)
}

func TestRunningDryComesBeforeAnOutageAndLasts(t *testing.T) {
	w := watch(slog.LevelInfo)
	w.play(t, poolsim.Scenario{Seed: 5, Days: 14, Plans: []string{"prolite", "prolite"}, Shape: poolsim.Steady, Load: 1.4}, nil)
	outages := 0
	for _, c := range w.changes {
		switch c.Totals.State {
		case pool.Empty:
			outages++
			assert.Equal(t, pool.RunningDry, c.Was)
			assert.InDelta(t, 6*3600, c.WasSeconds, 2.5*3600)
		case pool.RunningDry:
			assert.InDelta(t, c.Time.Unix()+3*3600, c.Totals.ExhaustsAt, 3*3600)
		}
	}
	assert.Positive(t, outages)
	assert.LessOrEqual(t, len(w.changes), 3*outages+1)
}

func TestABlockSaysWhatFilledItsWindow(t *testing.T) {
	w := watch(slog.LevelInfo)
	s := poolsim.Scenario{Seed: 2, Days: 14, Plans: []string{"prolite", "prolite"}, Shape: poolsim.Steady, Load: 1.2, Outside: 10}
	first := w.play(t, s, nil).Accounts[0].ID
	require.Len(t, w.blocks, 4)
	for _, b := range w.blocks[2:] { // those whose whole cycle was seen
		outside := 0.0
		for at := time.Unix(b.Row.Block.Until, 0).UTC().AddDate(0, 0, -7); !at.After(b.Time); at = at.Add(5 * time.Minute) {
			if b.Row.Account == first && at.Hour() == 20 {
				outside += 100 * s.Outside / 12 / 200
			}
		}
		require.NotNil(t, b.Cause)
		assert.Equal(t, "ci-bot", b.Cause.TopKey)
		assert.Equal(t, "gpt-5.6-sol", b.Cause.TopModel)
		assert.InDelta(t, outside, *b.Cause.OutsidePercent, 5)
		assert.InDelta(t, (100-outside)/2, b.Cause.TopKeyPercent, 8, "it sends half of the turns, on a model that changes by the hour")
	}
}

func TestAnArchiveGivesAForecastButNoSizeOrCause(t *testing.T) {
	w, s := watch(slog.LevelInfo), busyWeek
	s.Archive = true
	w.play(t, s, nil)
	assert.True(t, slices.ContainsFunc(w.changes, func(c pool.HealthChange) bool { return c.Totals.State == pool.RunningDry }))
	for _, r := range stages.Pool(w.state).Rows {
		for _, window := range r.Windows {
			assert.Zero(t, window.SizeUSD)
		}
	}
}

// BenchmarkModel compares the chain with and without the stages after Track, with no heartbeats.
func BenchmarkModel(b *testing.B) {
	s := poolsim.Scenario{Seed: 1, Days: 32, Plans: slices.Repeat([]string{"plus", "plus", "prolite", "pro", "pro"}, 4), Shape: poolsim.Team, Load: 1.8}
	var turns []*turn.Turn
	watch(slog.LevelInfo).play(b, s, func(tn *turn.Turn) bool {
		turns = append(turns, tn)
		return false
	})
	for _, last := range []string{"track", "forecast"} {
		b.Run("through "+last, func(b *testing.B) {
			for b.Loop() {
				all := stages.Default(stages.Options{})
				chain := pipeline.Chain(slog.DiscardHandler, all[:1+slices.IndexFunc(all, func(s pipeline.Stage) bool { return s.Name() == last })]...)
				for _, tn := range turns {
					_ = chain.Handle(b.Context(), new(*tn).Record())
				}
			}
			b.ReportMetric(float64(len(turns)), "turns")
		})
	}
}

func TestAFewJumpsAreNoEvidence(t *testing.T) {
	w := watch(slog.LevelInfo)
	read := func(minutes float64, account string, used float64) {
		slot := turn.Slot{UsedPercent: &used, Minutes: new(int64(10080)), ResetAt: new(poolsim.Start.Unix() + 3600)}
		w.at(t, minutes, turn.Turn{Kind: turn.Report, Account: account, Readings: []turn.Reading{{Main: true, Primary: slot}}})
	}
	read(0, "a", 10)
	read(1, "b", 10)
	read(8, "b", 55)
	read(15, "b", 99)
	assert.Zero(t, stages.Pool(w.state).Totals.ExhaustsAt)
}
