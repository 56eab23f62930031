package daemon

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/field"
)

func TestBlocksEndAndHeartbeatsFlowWithNoTraffic(t *testing.T) {
	simulate(t, func(r *rig) {
		r.refuse("a", noon.Add(-time.Second), noon.Add(90*time.Second))
		r.start()
		time.Sleep(86 * time.Second)
		assert.Equal(r, 1, r.View().Snapshot.Totals.Blocked)
		time.Sleep(4 * time.Second)
		assert.Equal(r, 0, r.View().Snapshot.Totals.Blocked)
		assert.Equal(r, []string{"2026-09-12T12:01:30Z"}, r.entries(field.EventUnblocked, "time"))

		r.stop()
		time.Sleep(2 * time.Minute)
		r.start()
		assert.Equal(r, []string{"1", "1", "0", "0"}, r.entries(field.EventState, field.Blocked))
		assert.WithinDuration(r, time.Now(), r.View().Delivered, 3*time.Second)
	})
}

func TestBacklogEndsNoBlockFalsely(t *testing.T) {
	simulate(t, func(r *rig) {
		// Each refusal moves the end, which the clock has long passed.
		r.refuse("a", noon, noon.Add(time.Hour))
		r.start()
		r.stop()
		for range 6 {
			time.Sleep(50 * time.Minute)
			r.refuse("a", time.Now(), time.Now().Add(time.Hour))
		}
		r.start()
		assert.Len(r, r.entries(field.EventBlocked, "time"), 1)
		assert.Empty(r, r.entries(field.EventUnblocked, "time"))
		assert.Equal(r, 7, r.View().Snapshot.Rows[0].Block.Refusals)
	})
}

func TestOutageEndsNoBlockFalsely(t *testing.T) {
	simulate(t, func(r *rig) {
		r.setDown(true)
		r.refuse("a", noon, noon.Add(2*time.Minute))
		r.start()
		time.Sleep(time.Minute)
		r.refuse("a", time.Now(), noon.Add(time.Hour))
		time.Sleep(2 * time.Minute)
		r.setDown(false)
		time.Sleep(5 * time.Second)
		assert.Equal(r, []string{"1", "1", "1", "1"}, r.entries(field.EventState, field.Blocked))
		assert.Empty(r, r.entries(field.EventUnblocked, "time"))
	})
}

func TestFirstStartKnowsABlockFromDaysAgo(t *testing.T) {
	simulate(t, func(r *rig) {
		began := noon.AddDate(0, 0, -6)
		r.refuse("a", began, noon.Add(time.Hour))
		r.start()
		assert.Equal(r, began.Unix(), r.View().Snapshot.Rows[0].Block.Since)
		assert.GreaterOrEqual(r, len(r.entries(field.EventPool, "time")), 6*24*60)
	})
}

func TestViewStaysCurrentWhileTheSinkIsDown(t *testing.T) {
	simulate(t, func(r *rig) {
		r.setDown(true)
		r.refuse("a", noon, noon.Add(30*time.Second))
		r.start()
		r.refuse("b", time.Now(), noon.Add(time.Hour))
		time.Sleep(time.Second)
		assert.Equal(r, 2, r.View().Snapshot.Totals.Blocked)
		time.Sleep(time.Minute)
		assert.Equal(r, 1, r.View().Snapshot.Totals.Blocked)
		assert.Empty(r, r.entries(field.EventRefusal, "time"))

		r.setDown(false)
		time.Sleep(5 * time.Second)
		assert.Equal(r, []string{"a", "b"}, r.entries(field.EventRefusal, field.AccountID))
		r.locked(func() { assert.False(r, r.behind) })
	})
}

func TestCountersNeverGoBack(t *testing.T) {
	simulate(t, func(r *rig) {
		r.setDown(true)
		r.refuse("a", noon, noon.Add(time.Hour))
		r.start()
		// Only the lookahead gets to see this file.
		file := r.refuse("a", noon.Add(-time.Minute), noon.Add(time.Hour))
		time.Sleep(10 * time.Second)
		require.NoError(r, os.Remove(file))
		before := r.View()
		require.EqualValues(r, 2, before.Tally.Refusals[tally.Key{Account: "a", Of: "codex"}].Count)

		r.setDown(false)
		for range 100 {
			time.Sleep(pipeline.PollEvery)
			v := r.View()
			assert.True(r, v.Ready)
			assert.Equal(r, before.Tally, v.Tally)
			assert.Equal(r, before.Read.Bytes, v.Read.Bytes)
			assert.Equal(r, before.Read.Lines, v.Read.Lines)
		}
		assert.Len(r, r.entries(field.EventRefusal, "time"), 1)
	})
}

func TestPositionMovesOnlyAfterDelivery(t *testing.T) {
	simulate(t, func(r *rig) {
		r.refuse("a", noon, noon.Add(time.Hour))
		r.start()
		r.setDown(true)
		r.refuse("b", time.Now(), noon.Add(time.Hour))
		time.Sleep(time.Minute)
		asked := time.Now()
		r.stop()
		assert.LessOrEqual(r, time.Since(asked), stopWithin)
		require.ErrorContains(r, r.problems[0], "the next start sends them")

		r.setDown(false)
		r.start()
		assert.Equal(r, []string{"a", "b"}, r.entries(field.EventRefusal, field.AccountID))
	})
}

func TestViewTellsOfAMissingFolderUntilItAppears(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		assert.True(r, r.View().Ready)
		assert.Len(r, r.View().Notes, 1)
		require.NoError(r, os.Mkdir(r.folder, 0o700))
		time.Sleep(time.Second)
		assert.Empty(r, r.View().Notes)
	})
}

func TestLogLineGivesWayToALaterRecord(t *testing.T) {
	simulate(t, func(r *rig) {
		log := filepath.Join(r.TempDir(), "app.log")
		r.paths = append(r.paths, log)
		filetest.Append(r, log, filetest.Failover(noon, "a", "both"), filetest.Failover(noon, "b", "logged"))
		r.start()
		r.stop()
		r.start()
		filetest.Archive(r, r.folder, noon, synth.Turn{Account: "a", RequestID: "both"}.Refusal(noon, synth.Window{ResetAt: noon.Add(time.Hour)}))
		time.Sleep(time.Minute)
		assert.Equal(r, []string{"both", "logged"}, r.entries(field.EventRefusal, field.RequestID))
		assert.Equal(r, []string{"429", ""}, r.entries(field.EventRefusal, field.StatusCode))
	})
}

func TestStdinIsKeptWhileTheSinkIsDown(t *testing.T) {
	simulate(t, func(r *rig) {
		from, to := io.Pipe()
		defer func() { _ = to.Close() }()
		r.paths, r.stdin = []string{"-"}, from
		r.setDown(true)
		r.start()
		accounts := []string{"a", "b", "c"}
		for i, account := range accounts {
			_, err := to.Write(filetest.Failover(time.Now(), account, "1"))
			require.NoError(r, err)
			time.Sleep(20 * time.Second)
			assert.Equal(r, i+1, r.View().Snapshot.Totals.Blocked)
		}
		r.setDown(false)
		time.Sleep(5 * time.Second)
		assert.Equal(r, accounts, r.entries(field.EventRefusal, field.AccountID))
	})
}

func TestViewIsReadyLongBeforeASlowSinkHasTheBacklog(t *testing.T) {
	simulate(t, func(r *rig) {
		r.options.Sink = pipeline.Func(func(ctx context.Context, record slog.Record, next slog.Handler) error {
			time.Sleep(50 * time.Millisecond)
			return cmp.Or(ctx.Err(), next.Handle(ctx, record))
		})(r.options.Sink)
		for hour := range 24 {
			r.refuse("a", noon.Add(-time.Duration(hour)*time.Hour), noon.Add(time.Hour))
		}
		r.start()
		v := r.View()
		assert.True(r, v.Ready)
		assert.Equal(r, 24, v.Snapshot.Rows[0].Block.Refusals)
		assert.True(r, v.Delivered.Before(noon.Add(-time.Hour)))
	})
}

func TestAFileThatCannotBeReadHoldsLogTimeBack(t *testing.T) {
	simulate(t, func(r *rig) {
		r.refuse("a", noon.Add(-time.Minute), noon.Add(10*time.Second))
		// A link to itself is closed to root too.
		newest := filepath.Join(r.folder, synth.FileName(noon))
		require.NoError(r, os.Symlink(newest, newest))
		r.start()
		time.Sleep(time.Minute + pipeline.PollEvery/2) // between two polls
		v := r.View()
		require.Len(r, v.Unreadable, 1)
		assert.Contains(r, v.Unreadable[0], newest)
		assert.Equal(r, noon.Add(-time.Minute), v.Snapshot.Time)

		require.NoError(r, os.Remove(newest))
		r.refuse("a", noon, noon.Add(time.Hour))
		time.Sleep(10 * time.Second)
		assert.Empty(r, r.View().Unreadable)
		assert.Empty(r, r.entries(field.EventUnblocked, "time"))
		assert.WithinDuration(r, time.Now(), r.View().Snapshot.Time, 3*time.Second)
	})
}
