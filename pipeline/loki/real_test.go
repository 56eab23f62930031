package loki_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
)

const blockedNow = `last_over_time({service_name="quotalog", codexlb_event=~"state|blocked|unblocked"} | json | unwrap codexlb_blocked [5m])
	by (codexlb_account_id, codexlb_seat, codexlb_limit_family) == 1`

func TestRealLoki(t *testing.T) {
	t.Parallel()
	server := lokitest.StartReal(t, lokitest.SeeUnflushed)
	now := time.Now().Truncate(time.Minute).Add(-30 * time.Second)
	start, freed := now.Add(-72*time.Hour), now.Add(-10*time.Minute)
	of := func(account string) synth.Turn { return synth.Turn{Account: account, Seat: "seat"} }
	week := synth.Window{Used: 5, Minutes: 10080, ResetAt: now.Add(time.Hour)}
	archive := filepath.Join(t.TempDir(), "archive.jsonl")
	require.NoError(t, os.WriteFile(archive, slices.Concat(
		of("blocked").Refusal(start, week), of("freed").Refusal(start, week),
		of("reset").Refusal(start, synth.Window{ResetAt: start.Add(time.Hour)}), of("fine").Reading(start, week, synth.Window{}),
		of("freed").Reading(freed, week, synth.Window{}), of("fine").Delta(now, ""),
	), 0o600))

	var printed bytes.Buffer
	for _, also := range []slog.Handler{pipeline.JSON(&printed), slog.DiscardHandler} {
		sink := newSink(t, server.URL, func(c *loki.Config) { c.Client.BackoffConfig.MaxBackoff = time.Second })
		replay(t, slog.NewMultiHandler(sink, also), archive)
		require.NoError(t, sink.Flush(t.Context()))
		require.NoError(t, sink.Stats().Err())
	}

	t.Run("entries pushed twice come back once from a json query", func(t *testing.T) {
		want := slices.DeleteFunc(strings.Split(printed.String(), "\n"), func(line string) bool { return !strings.Contains(line, `"codexlb.error.class":"quota"`) })
		require.Len(t, want, 3)
		assert.ElementsMatch(t, want, server.Lines(t, `{service_name="quotalog"} | json | codexlb_error_class="quota" | codexlb_status_code=429`, start.Add(-time.Hour), now))
	})
	t.Run("blocked now, days after the refusal, and no longer the moment it ends", func(t *testing.T) {
		blockedAt := func(at time.Time) (accounts []string) {
			for _, s := range server.Query(t, blockedNow, at) {
				accounts = append(accounts, s.Labels["codexlb_account_id"])
			}
			return accounts
		}
		assert.ElementsMatch(t, []string{"blocked", "freed", "reset"}, blockedAt(start.Add(time.Second)))
		assert.ElementsMatch(t, []string{"blocked", "freed"}, blockedAt(freed.Add(-time.Second)))
		assert.ElementsMatch(t, []string{"blocked"}, blockedAt(freed.Add(time.Second)))
		assert.ElementsMatch(t, []string{"blocked"}, blockedAt(now))
	})
	t.Run("what Loki refuses is counted exactly", func(t *testing.T) {
		sink, old := newSink(t, server.URL), now.AddDate(0, 0, -8).Truncate(time.Hour)
		require.NoError(t, send(t, sink, old, old, old.Add(time.Second), now.Add(time.Hour), now))
		assert.Equal(t, map[string]int64{"too_old": 3, "too_new": 1}, sink.Stats().Refused)
		assert.EqualValues(t, 1, sink.Stats().Delivered)
	})
}

// quick is a Loki with its default limits, which looks for chunks to flush each second, not every 30.
const quick = "-ingester.flush-check-period=1s"

// realSink pushes under a label that keeps the tests apart.
func realSink(t *testing.T, server *lokitest.Real, adjust ...func(*loki.Config)) *loki.Sink {
	t.Helper()
	config := loki.NewConfig(server.URL)
	config.FlushWait = 10 * time.Second
	require.NoError(t, config.Client.ExternalLabels.Set("test="+t.Name()))
	for _, f := range adjust {
		f(&config)
	}
	sink, err := loki.New(config)
	require.NoError(t, err)
	return sink
}

// awaitLines waits until a log query gives this test's n entries, each once.
func awaitLines(t *testing.T, server *lokitest.Real, n int) {
	t.Helper()
	var lines []string
	for deadline := time.Now().Add(30 * time.Second); distinct(lines) < n && time.Now().Before(deadline); time.Sleep(time.Second / 2) {
		lines = server.Lines(t, fmt.Sprintf(`{service_name="quotalog", test=%q}`, t.Name()), time.Now().Add(-2*day), time.Now())
	}
	assert.Equal(t, n, distinct(lines), "entries")
	assert.Equal(t, n, len(lines), "entries with their repeats") //nolint:testifylint // Len would print them all
}

func TestHistoryOnARealLoki(t *testing.T) {
	t.Parallel()
	server := lokitest.StartReal(t, quick)
	// Loki can hide an entry on the full hour from a query, and that one is then sent again.
	now := time.Now().Truncate(time.Minute).Add(-7 * time.Second)
	all := history{"a", now.Add(-day), now, 20 * time.Minute}

	t.Run("it shows with no flush, and a second replay at once adds nothing", func(t *testing.T) {
		all.push(t, realSink(t, server))
		all.push(t, realSink(t, server))
		awaitLines(t, server, all.len())
		assert.EqualValues(t, all.len(), all.push(t, realSink(t, server)).Known)
	})
	t.Run("a repeat after a crash", func(t *testing.T) {
		// With this step, wherever Loki cuts a rare kind's chunk, it is either shown or takes a repeat.
		const step = 130 * time.Minute
		history{"a", all.from, all.from.Add(8 * step), step}.push(t, realSink(t, server))
		history{"a", all.from.Add(2 * step), now, step}.push(t, realSink(t, server))
		server.Call(t, http.MethodPost, "/flush")
		awaitLines(t, server, history{"a", all.from, now, step}.len())
	})
	t.Run("beside a live writer", func(t *testing.T) {
		live := history{"live", now.Add(-2 * time.Hour), now, all.step}
		live.push(t, realSink(t, server))
		assert.EqualValues(t, all.len(), all.push(t, realSink(t, server, func(c *loki.Config) { c.FlushWait = 0 })).Delivered)
		all.push(t, realSink(t, server))
		server.Call(t, http.MethodPost, "/flush") // a layer's last entries may be alone in their chunk
		awaitLines(t, server, live.len()+all.len())
	})
	t.Run("what the hour label holds is not sent again", func(t *testing.T) {
		at := now.Add(-time.Hour).UTC()
		var line bytes.Buffer
		require.NoError(t, pipeline.JSON(&line).Handle(t.Context(), record("error", "a", at)))
		server.Push(t, map[string]string{"service_name": "quotalog", "codexlb_event": "error", "__time_shard__": "1_2", "test": t.Name()}, at, strings.TrimSpace(line.String()))
		assert.EqualValues(t, 1, history{"a", at, now, time.Hour}.push(t, realSink(t, server)).Known)
		awaitLines(t, server, len(kinds))
	})
	t.Run("too old and too far behind in one request", func(t *testing.T) {
		sink := realSink(t, server, func(c *loki.Config) { c.MaxAge, c.FlushWait = 0, 0 })
		edge := time.Now().Add(-7 * day)
		require.NoError(t, send(t, sink, now))
		require.NoError(t, send(t, sink, edge.Add(-time.Second), edge.Add(30*time.Second)))
		assert.Equal(t, map[string]int64{"too_old": 1}, sink.Stats().Refused)
		assert.EqualValues(t, 2, sink.Stats().Delivered)
	})
}

func TestTimeShardingAndTenantsOnARealLoki(t *testing.T) {
	t.Parallel()
	server := lokitest.StartReal(t, lokitest.SeeUnflushed, "-shard-streams.time-sharding-enabled", "-auth.enabled")
	server.Tenant = "team"
	as := func(tenant string) *loki.Sink {
		return realSink(t, server, func(c *loki.Config) { c.Client.TenantID = tenant })
	}
	now := time.Now().Truncate(time.Minute)
	live, all := history{"live", now.Add(-time.Hour), now, 5 * time.Minute}, history{"a", now.Add(-12 * time.Hour), now, 10 * time.Minute}
	for _, h := range []history{live, all, all} {
		h.push(t, as("team"))
	}
	awaitLines(t, server, live.len()+all.len())

	for _, tenant := range []string{"team/a", "a|b", "..", strings.Repeat("a", 151)} {
		sink := as(tenant)
		require.ErrorContains(t, send(t, sink, now), "--loki.tenant-id", tenant)
		assert.EqualValues(t, 1, sink.Stats().Queued)
	}
}
