package quota_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/turn"
)

func unpack(t *testing.T, path string) string {
	t.Helper()
	packed, err := os.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, packed.Close()) }()
	text, err := gzip.NewReader(packed)
	require.NoError(t, err)
	data, err := io.ReadAll(text)
	require.NoError(t, err)
	unpacked := filepath.Join(t.TempDir(), "store.db")
	require.NoError(t, os.WriteFile(unpacked, data, 0o600))
	return unpacked
}

// replayStore spells the pool at a time and the failures until then, with the first letter of each account.
func replayStore(t *testing.T, db string, at time.Time, paths []string) (rows, failures string) {
	t.Helper()
	var state stages.State
	opts := stages.Options{State: &state}
	note := pipeline.Func(func(_ context.Context, r slog.Record, _ slog.Handler) error {
		if t := turn.Of(r); t != nil && t.Failure != nil {
			failures += fmt.Sprintf(" %.1s:%s", t.Account, t.Failure.Class)
		}
		return nil
	})
	chain := pipeline.Chain(slog.DiscardHandler, stages.Select(opts), stages.Normalize(opts), stages.Reduce(opts), stages.Classify(), stages.Dedupe(opts), stages.Track(opts), note)
	location, _ := store.Parse(db)
	_, err := pipeline.Replay(t.Context(), chain, paths, pipeline.Options{Until: at, Sources: []source.Source{store.New(location, store.Options{})}})
	require.NoError(t, err)
	require.NoError(t, chain.Handle(t.Context(), stages.Tick(at)))
	for _, r := range stages.Pool(&state).Rows {
		name := r.Account[:1]
		if r.Family != turn.Codex {
			name = "+model"
		}
		rows += fmt.Sprintf(" %s:%s", name, r.State)
		if b := r.Block; b != nil && b.Until != 0 {
			rows += fmt.Sprintf("/%s/%d", b.Window, b.Until)
		}
	}
	return strings.TrimSpace(rows), strings.TrimSpace(failures)
}

// The store alone shows fewer failures: one that is failed over on a WebSocket
// leaves no row, and blocked_at keeps only the latest.
func TestRecordedStores(t *testing.T) {
	for _, tc := range []struct{ step, at, rows, inStore, inAll string }{
		{
			"credits/5", "2027-01-04T11:41:02Z",
			"a:ok c:on_credits d:on_credits",
			":no_account d:quota",
			"c:quota :no_account d:quota :no_account",
		},
		{
			"seats/3", "2027-01-04T11:40:57Z",
			"e:blocked/7d/1799423067 e:ok e:blocked/5h/1799072222",
			"e:quota e:quota",
			"e:quota e:quota e:quota :no_account",
		},
		{
			"spark_only/2", "2027-01-04T11:41:02Z",
			"a:ok d:ok +model:blocked/5h/1799067763 e:ok +model:blocked/5h/1799068763 f:ok +model:ok",
			"e:quota d:quota",
			"e:quota e:quota d:quota :no_account",
		},
		{
			"steady_99/2", "2027-01-04T11:39:43Z",
			"a:ok b:blocked/5h/1799062889 c:blocked/7d/1799312759",
			"b:quota c:quota",
			"b:quota c:quota :no_account",
		},
		{
			"throttle_at_96/1", "2027-01-04T11:40:07Z",
			"a:ok b:benched c:benched d:ok",
			"b:throttle d:throttle",
			"b:throttle c:throttle d:throttle",
		},
		{
			"monthly/3", "2027-01-04T11:40:53Z",
			"b:blocked/30d/1800099575 f:ok",
			"b:quota :no_account",
			"b:quota f:quota :no_account :no_account",
		},
		{
			"archive_on/3", "2027-01-02T18:48:55Z",
			"8:paused a:blocked/5h/1798929429 b:blocked/5h/1798922692 c:blocked/7d/1799265492 d:paused e:paused f:blocked",
			"b:quota :no_account a:quota :no_account b:quota c:quota",
			"b:quota b:quota 8:quota :no_account :no_account f:auth b:quota a:quota a:quota b:quota c:quota :no_account :no_account",
		},
		{
			"archive_on/4", "2027-01-02T18:50:34Z",
			"8:ok a:blocked/5h/1798929429 b:ok c:blocked/7d/1799265492 d:paused e:ok f:blocked f:ok",
			":quota :no_account a:quota :quota :no_account c:quota",
			"b:quota b:quota 8:quota :no_account :no_account f:auth b:quota a:quota a:quota b:quota c:quota :no_account :no_account",
		},
	} {
		t.Run(tc.step, func(t *testing.T) {
			at, err := time.Parse(time.RFC3339, tc.at)
			require.NoError(t, err)
			db := unpack(t, filepath.Join("testdata", tc.step+".db.gz"))
			rows, failures := replayStore(t, db, at, nil)
			assert.Equal(t, tc.rows, rows)
			assert.Equal(t, tc.inStore, failures)

			others, err := filepath.Glob(filepath.Join("testdata", filepath.Dir(tc.step), "*l*.gz"))
			require.NoError(t, err)
			require.Len(t, others, 2, "the archive and the log")
			rows, failures = replayStore(t, db, at, others)
			assert.Equal(t, tc.rows, rows)
			assert.Equal(t, tc.inAll, failures)
		})
	}
}
