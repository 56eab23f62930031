package loki_test

import (
	"bytes"
	"log/slog"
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
