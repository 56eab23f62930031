package loki_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/pipeline/loki"
)

const day = 24 * time.Hour

var kinds = []string{"refusal", "error", "quota", "blocked", "unblocked", "state", "pool", "pool_change", "usage"}

// history is an entry of each kind at each step, from one account.
type history struct {
	account     string
	from, until time.Time
	step        time.Duration
}

func (h history) len() int { return len(kinds) * int((h.until.Sub(h.from)+h.step-1)/h.step) }

func record(kind, account string, at time.Time) slog.Record {
	r := slog.NewRecord(at.UTC(), slog.LevelInfo, "entry", 0)
	r.Add("codexlb.event", kind, "codexlb.account_id", account)
	return r
}

func (h history) push(t *testing.T, sink *loki.Sink) loki.Stats {
	t.Helper()
	for at := h.from; at.Before(h.until); at = at.Add(h.step) {
		for _, kind := range kinds {
			require.NoError(t, sink.Handle(t.Context(), record(kind, h.account, at)))
		}
	}
	require.NoError(t, sink.Flush(t.Context()))
	stats := sink.Stats()
	require.Zero(t, stats.Queued)
	return stats
}

func distinct(lines []string) int { return len(slices.Compact(slices.Sorted(slices.Values(lines)))) }

// strictFake refuses what is too far behind.
func strictFake(t *testing.T) *lokitest.Fake {
	t.Helper()
	fake := lokitest.NewFake(t)
	fake.RefuseBehind()
	return fake
}

// bubbleFake is for a test on a simulated clock, which an open connection would stop.
func bubbleFake(t *testing.T) *lokitest.Fake {
	t.Helper()
	fake := strictFake(t)
	fake.Config.SetKeepAlivesEnabled(false)
	return fake
}

func TestAYearOpensAsManyStreamsAsADay(t *testing.T) {
	for _, h := range []history{{"a", noon.Add(-day), noon, 17 * time.Minute}, {"a", noon.Add(-365 * day), noon, 73*time.Hour + 30*time.Minute}} {
		fake := strictFake(t)
		h.push(t, newSink(t, fake.URL))
		assert.Len(t, fake.Lines(), h.len())
		assert.Len(t, fake.Streams(), 21)
	}
}

// Loki shows an old chunk only if it spans over two hours, and folds a repeat only within one.
func TestABusyStreamsEntriesAreWithinAnHourOrOverTwoApart(t *testing.T) {
	fake := strictFake(t)
	history{"a", noon.Add(-6 * time.Hour), noon, time.Minute}.push(t, newSink(t, fake.URL))
	times := map[string][]time.Time{}
	for _, p := range fake.Stored() {
		s := p.Streams[0]
		assert.Equal(t, s.Entries[0].Timestamp.Truncate(time.Hour), s.Entries[len(s.Entries)-1].Timestamp.Truncate(time.Hour), "time sharding would split this request")
		if strings.Contains(s.Labels, `"state"`) {
			for _, e := range s.Entries {
				times[s.Labels] = append(times[s.Labels], e.Timestamp)
			}
		}
	}
	require.Len(t, times, 5)
	for _, lane := range times {
		for _, a := range lane {
			assert.False(t, slices.ContainsFunc(lane, func(b time.Time) bool { return b.Sub(a) > time.Hour && b.Sub(a) <= 2*time.Hour }))
		}
	}
}

func TestOverlappingRunsLoseNothingAndRepeatOnlyWithoutQueries(t *testing.T) {
	for seed := range uint64(4) {
		rng, fake, queries := rand.New(rand.NewPCG(seed, 0)), strictFake(t), seed > 0
		if queries {
			fake.AllowQueries()
		}
		want, unchecked := map[string]bool{}, int64(0)
		for range 6 {
			from := noon.Add(time.Duration(rng.IntN(30)) * 20 * time.Minute)
			h := history{fmt.Sprint(rng.IntN(2)), from, from.Add(time.Duration(1+rng.IntN(30)) * 20 * time.Minute), 20 * time.Minute}
			stats := h.push(t, newSink(t, fake.URL))
			assert.EqualValues(t, h.len(), stats.Delivered+stats.Known)
			unchecked += stats.Unchecked
			for at := h.from; at.Before(h.until); at = at.Add(h.step) {
				want[h.account+at.String()] = true
			}
			if rng.IntN(4) == 0 {
				fake.RefuseBehind()
			}
		}
		assert.Equal(t, len(want)*len(kinds), distinct(fake.Lines()), "seed %d", seed)
		assert.Equal(t, queries, len(fake.Lines()) == len(want)*len(kinds), "seed %d", seed)
		assert.Equal(t, queries, unchecked == 0, "seed %d", seed)
	}
}

func TestASecondReplayPagesThroughWhatLokiHas(t *testing.T) {
	fake := strictFake(t)
	fake.AllowQueries()
	var stats loki.Stats
	for range 2 {
		sink := newSink(t, fake.URL)
		for n := range 4500 {
			require.NoError(t, sink.Handle(t.Context(), record("usage", fmt.Sprint(n%7), noon.Add(time.Duration(n/7)*time.Minute))))
		}
		require.NoError(t, sink.Flush(t.Context()))
		stats = sink.Stats()
	}
	assert.Len(t, fake.Lines(), 4500)
	assert.Equal(t, []string{"Loki accepted 0 entries, and already had 4500"}, stats.Summary())
	assert.Equal(t, "Loki has 4500 entries, up to Sep 12 22:42Z", stats.Progress())
}

func TestARepeatAfterACrashWaitsUntilLokiShowsTheFirstRun(t *testing.T) {
	fake := bubbleFake(t)
	synctest.Test(t, func(t *testing.T) {
		waits := func(c *loki.Config) { c.FlushWait = time.Minute }
		from := time.Now().Add(-day)
		fake.ShowOnlyStored()
		first := history{"a", from, from.Add(6 * time.Hour), 30 * time.Minute}
		first.push(t, newSink(t, fake.URL, waits))

		began, sink := time.Now(), newSink(t, fake.URL, waits)
		time.AfterFunc(32*time.Second, func() {
			assert.Contains(t, sink.Stats().Progress(), "waiting to see")
			fake.AllowQueries()
		})
		again := history{"a", from, from.Add(2 * time.Hour), 30 * time.Minute}
		assert.EqualValues(t, again.len(), again.push(t, sink).Known)
		assert.Equal(t, 35*time.Second, time.Since(began))
		assert.Len(t, fake.Lines(), first.len())

		began, again.account = time.Now(), "never sent"
		assert.EqualValues(t, again.len(), again.push(t, newSink(t, fake.URL, waits)).Delivered)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestLiveEntriesNeedNoQuery(t *testing.T) {
	fake := strictFake(t)
	fake.AllowQueries()
	sink := newSink(t, fake.URL)
	require.NoError(t, send(t, sink, time.Now()))
	assert.Zero(t, fake.Queries())
	require.NoError(t, send(t, sink, noon))
	assert.Equal(t, 1, fake.Queries())
}

func TestNoRunOpensOver250Streams(t *testing.T) {
	fake := strictFake(t)
	sink := newSink(t, fake.URL, func(c *loki.Config) { c.Client.BackoffConfig.MaxRetries = 2 })
	back := func(days int) history {
		from := noon.AddDate(0, 0, -days)
		return history{"a", from, from.Add(150 * time.Minute), 30 * time.Minute}
	}
	for days := range 10 {
		back(days).push(t, sink)
	}
	require.ErrorContains(t, send(t, sink, back(10).from), "too far behind every stream")
	assert.Len(t, fake.Streams(), 210)

	fake.RefuseBehind()
	require.NoError(t, sink.Flush(t.Context()))
	assert.Len(t, fake.Lines(), 10*back(0).len()+1)
	assert.Len(t, fake.Streams(), 210)
}

func TestNoStreamGoesSoFastThatLokiSplitsIt(t *testing.T) {
	const rate = 30_000
	fake := bubbleFake(t)
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(t, fake.URL, func(c *loki.Config) { c.StreamRate = rate })
		done := make(chan struct{})
		go func() {
			defer close(done)
			for n := range 400 {
				assert.NoError(t, sink.Handle(t.Context(), record("state", "a", noon.Add(time.Duration(1+n*9)*time.Second))))
			}
			assert.NoError(t, sink.Flush(t.Context()))
		}()
		time.Sleep(time.Second / 2)
		first := map[string]int{}
		for _, p := range fake.Stored() {
			first[p.Streams[0].Labels] += p.Size()
			assert.LessOrEqual(t, p.Size(), rate/6)
		}
		assert.Len(t, first, 2, "one stream's pace holds up no other")
		for _, size := range first {
			assert.InDelta(t, rate*2/3, size, rate/6)
		}
		<-done
		assert.Len(t, fake.Lines(), 400)
	})
}

func TestAFirstStartLosesNoHistory(t *testing.T) {
	fake := strictFake(t)
	var problems atomic.Int64
	start := func(saved []byte, times ...time.Time) (loki.Stats, []byte) {
		sink := newSink(t, fake.URL, func(c *loki.Config) {
			c.Follow, c.MaxAge, c.OnProblem = true, 7*day, func(error) { problems.Add(1) }
		})
		if saved != nil {
			require.NoError(t, json.Unmarshal(saved, sink))
		}
		require.NoError(t, send(t, sink, times...))
		saved, err := json.Marshal(sink)
		require.NoError(t, err)
		return sink.Stats(), saved
	}
	old := time.Now().Add(-8 * day)
	stats, saved := start(nil, old)
	assert.EqualValues(t, 1, stats.Skipped)

	fake.Answer(func(p lokitest.Push) (int, string) {
		if time.Since(p.Streams[0].Entries[0].Timestamp) > day {
			return http.StatusBadRequest, "has timestamp too old"
		}
		return http.StatusNoContent, ""
	})
	stats, saved = start(saved, old, time.Now().Add(10*time.Second-7*day), time.Now())
	assert.EqualValues(t, 2, stats.Skipped, "also after a crash, and for an entry that ages on its way")
	require.NoError(t, stats.Err())
	assert.Zero(t, problems.Load())

	stats, _ = start(saved, old)
	assert.Equal(t, map[string]int64{"max_age": 1}, stats.Refused, "a long absence does lose entries")
	assert.EqualValues(t, 1, problems.Load())
}

func TestAServiceOutlastsWhatEveryPushGets(t *testing.T) {
	for _, text := range []string{"tenant ID 'team/a' contains unsupported character '/'", "something new", "has timestamp too new"} {
		fake := bubbleFake(t)
		synctest.Test(t, func(t *testing.T) {
			fake.Answer(func(lokitest.Push) (int, string) { return http.StatusBadRequest, text })
			sink := newSink(t, fake.URL, func(c *loki.Config) { c.Follow, c.Client.BackoffConfig.MinBackoff = true, time.Minute })
			time.AfterFunc(210*time.Second, func() {
				assert.True(t, sink.Stats().Failing)
				fake.Answer(nil)
			})
			require.NoError(t, send(t, sink, time.Now()))
			assert.Len(t, fake.Lines(), 1)
			assert.False(t, sink.Stats().Failing)
			assert.Empty(t, sink.Stats().Refused)
		})
	}
}

func TestThrottlingIsAProblemOnlyIfItLasts(t *testing.T) {
	for lasts, problem := range map[time.Duration]bool{2500 * time.Millisecond: false, 8500 * time.Millisecond: true} {
		fake := bubbleFake(t)
		synctest.Test(t, func(t *testing.T) {
			fake.Answer(func(lokitest.Push) (int, string) { return http.StatusTooManyRequests, "" })
			told := false
			sink := newSink(t, fake.URL, func(c *loki.Config) {
				c.Client.BackoffConfig.MinBackoff, c.OnProblem = time.Second, func(error) { told = true }
			})
			time.AfterFunc(lasts, func() { fake.Answer(nil) })
			require.NoError(t, send(t, sink, time.Now()))
			assert.Equal(t, problem, told)
		})
	}
}

func TestEntriesOfAVersion1StateWaitForTheirTime(t *testing.T) {
	file, err := os.ReadFile("../../fixtures/state/v1/state.json")
	require.NoError(t, err)
	early := gjson.GetBytes(file, "state.early").Raw
	fake := bubbleFake(t)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		sink := newSink(t, fake.URL, func(c *loki.Config) { c.Follow = true })
		require.NoError(t, json.Unmarshal([]byte(early), sink))
		require.NoError(t, sink.Flush(t.Context()))
		saved, err := json.Marshal(sink)
		require.NoError(t, err)
		assert.JSONEq(t, early, string(saved))
		assert.Empty(t, fake.Lines())

		time.Sleep(10 * time.Minute)
		require.NoError(t, sink.Flush(t.Context()))
		assert.Len(t, fake.Lines(), 2)
	})
}

func TestHandleGoesOnDuringAPushUpToALimit(t *testing.T) {
	fake := bubbleFake(t)
	synctest.Test(t, func(t *testing.T) {
		fake.Answer(func(lokitest.Push) (int, string) { return http.StatusServiceUnavailable, "" })
		sink := newSink(t, fake.URL, func(c *loki.Config) { c.Follow, c.Client.BackoffConfig.MinBackoff = true, time.Second })
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		const size = 100_000
		handled, at := 0, time.Now()
		for err := error(nil); err == nil; handled++ {
			err = sink.Handle(ctx, record("usage", fmt.Sprint(handled, strings.Repeat("x", size/2)), at))
		}
		assert.InDelta(t, 6.5e6, handled*size, 0.5e6)

		fake.Answer(nil)
		require.NoError(t, sink.Flush(t.Context()))
		assert.Equal(t, handled, distinct(fake.Lines()))
	})
}
