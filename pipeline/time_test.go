package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// both runs a test on a replay and on a run that follows, at noon, with the
// pool and the skips that each gives for the files that the test writes.
func both(t *testing.T, write func(t *testing.T), check func(t *testing.T, s pool.Snapshot, skips []pipeline.Skip)) {
	t.Helper()
	for _, follow := range []bool{false, true} {
		t.Run(fmt.Sprint("follow ", follow), func(t *testing.T) {
			t.Chdir(t.TempDir())
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(noon))
				write(t)
				paths, err := filepath.Glob("*")
				require.NoError(t, err)
				paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, ".1") })
				var state stages.State
				var skips []pipeline.Skip
				chain := pipeline.Chain(slog.DiscardHandler, stages.Default(stages.Options{State: &state})...)
				opts := pipeline.Options{OnSkip: func(s pipeline.Skip) { skips = append(skips, s) }}
				if follow {
					ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
					defer cancel()
					require.NoError(t, pipeline.Follow(ctx, chain, paths, opts))
				} else {
					_, err := pipeline.Replay(t.Context(), chain, paths, opts)
					require.NoError(t, err)
				}
				check(t, stages.Pool(&state), skips)
			})
		})
	}
}

func blocked(s pool.Snapshot) (accounts []string) {
	for _, row := range s.Rows {
		if row.Blocked() {
			accounts = append(accounts, row.Account)
		}
	}
	return accounts
}

func refusal(account string, at time.Time) []byte {
	return synth.Turn{Account: account, RequestID: "refused"}.Refusal(at, synth.Window{ResetAt: noon.Add(time.Hour)})
}

func success(account string, at time.Time) []byte {
	turn := synth.Turn{Account: account, RequestID: "served"}
	return append(turn.Request(at, "gpt-5.5", ""), turn.Completion(at.Add(time.Second))...)
}

func TestARecordFromTheFutureTakesEffectNowAndMovesNothing(t *testing.T) {
	ahead, past := noon.Add(3*time.Hour), noon.Add(-10*time.Minute)
	for name, write := range map[string]func(t *testing.T){
		"among others": func(t *testing.T) {
			t.Helper()
			filetest.Archive(t, "archive", past, refusal("a", past), refusal("b", ahead), refusal("c", past.Add(time.Minute)))
		},
		"first": func(t *testing.T) {
			t.Helper()
			filetest.Archive(t, "archive", past, refusal("b", ahead), refusal("a", past), refusal("c", past.Add(time.Minute)))
		},
		"in a file of its own": func(t *testing.T) {
			t.Helper()
			filetest.Archive(t, "archive", past, refusal("a", past), refusal("c", past.Add(time.Minute)))
			filetest.Archive(t, "archive", ahead, refusal("b", ahead))
		},
	} {
		t.Run(name, func(t *testing.T) {
			both(t, write, func(t *testing.T, s pool.Snapshot, skips []pipeline.Skip) {
				t.Helper()
				assert.Equal(t, []string{"a", "b", "c"}, blocked(s))
				assert.False(t, s.Time.After(time.Now()))
				assert.Equal(t, past.Unix(), s.Rows[0].Block.Since)
				assert.Equal(t, noon.Add(time.Hour).Unix(), s.Rows[1].Block.Until)
				require.Len(t, skips, 1)
				assert.Equal(t, skip.FutureTimestamp, skips[0].Reason)
			})
		})
	}
}

func TestARecordFromTheFutureWaitsForLogTimeAndNothingIsSavedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		dir, past := t.TempDir(), noon.Add(-10*time.Minute)
		filetest.Archive(t, dir, past, refusal("a", noon.Add(3*time.Hour)), refusal("b", past))
		var state stages.State
		var saved [][]string
		chain := pipeline.Chain(slog.DiscardHandler, stages.Default(stages.Options{State: &state})...)
		_, err := pipeline.Replay(t.Context(), chain, []string{dir}, pipeline.Options{
			State: &state, SaveAt: []time.Time{past.Add(-time.Minute), noon},
			Save: func(context.Context) error { saved = append(saved, blocked(stages.Pool(&state))); return nil },
		})
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"a", "b"}}, saved)
		assert.Equal(t, past, pipeline.LogTime(&state))
	})
}

func TestARefusalStandsWhateverTheClocks(t *testing.T) {
	past := noon.Add(-10 * time.Minute)
	for name, write := range map[string]func(t *testing.T){
		"a clock set back": func(t *testing.T) {
			t.Helper()
			filetest.Archive(t, "archive", past, success("a", past), refusal("a", past.Add(-10*time.Minute)))
		},
		"a replica that is 5 s fast": func(t *testing.T) {
			t.Helper()
			filetest.Archive(t, "fast", past, success("a", past.Add(3*time.Second)))
			filetest.Archive(t, "right", past, refusal("a", past))
		},
		"in a rotated log": func(t *testing.T) {
			t.Helper()
			filetest.Append(t, "app.log.1", filetest.Failover(noon.Add(-time.Minute), "a", "r"))
			filetest.Append(t, "app.log")
		},
	} {
		t.Run(name, func(t *testing.T) {
			both(t, write, func(t *testing.T, s pool.Snapshot, _ []pipeline.Skip) {
				t.Helper()
				assert.Equal(t, []string{"a"}, blocked(s))
			})
		})
	}
}

// late is a source with one turn, which it has only some time after its stamp.
type late struct {
	turn     *turn.Turn
	delay    time.Duration
	complete time.Time
}

func (l *late) Open(context.Context, source.Run) (source.Reader, error) { return l, nil }
func (l *late) Poll(context.Context)                                    { l.complete = time.Now().Add(-l.delay) }
func (l *late) Progress() source.Progress                               { return source.Progress{Complete: l.complete} }
func (*late) Close()                                                    {}

func (l *late) Peek() (time.Time, bool) {
	if l.turn == nil || l.turn.Time.After(l.complete) {
		return time.Time{}, false
	}
	return l.turn.Time, true
}

func (l *late) Step(_ context.Context, emit func(slog.Record) error) error {
	defer func() { l.turn = nil }()
	return emit(l.turn.Record())
}

func TestTheMergeWaitsUntilEverySourceIsComplete(t *testing.T) {
	for delay, want := range map[time.Duration][]int{20 * time.Second: {-2, -1}, 2 * time.Minute: {-1, -2}} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(noon))
			path := filetest.Archive(t, t.TempDir(), noon, refusal("a", noon.Add(-time.Second)))
			slow := &late{turn: &turn.Turn{Kind: turn.Report, Time: noon.Add(-2 * time.Second)}, delay: delay}
			var got []int
			note := pipeline.Func(func(_ context.Context, r slog.Record, _ slog.Handler) error {
				if turn.Of(r).Kind == turn.Report {
					got = append(got, int(r.Time.Sub(noon).Seconds()))
				} else {
					assert.False(t, r.Time.After(noon) && r.Time.After(slow.complete), "log time has passed a source")
				}
				return nil
			})
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			chain := pipeline.Chain(slog.DiscardHandler, stages.Normalize(stages.Options{}), note)
			require.NoError(t, pipeline.Follow(ctx, chain, []string{path}, pipeline.Options{Sources: []pipeline.Source{slow}}))
			assert.Equal(t, want, got)
		})
	}
}
