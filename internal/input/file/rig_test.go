package follow

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// rig is a watcher in a folder of its own, on a clock that only the test moves.
type rig struct {
	*testing.T
	dir     string
	paths   []string
	stdin   *Stdin
	marks   *Marks
	watcher *Watcher
	merger  source.Merger
	// got holds the request ids of the failures that were handed on.
	got, problems []string
}

var loggedID = regexp.MustCompile(`request_id=(\w+)`)

// watch runs a test on paths within a new folder.
func watch(t *testing.T, test func(*rig), paths ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 9, 12, 7, 10, 0, 0, time.UTC)))
		r := &rig{T: t, dir: t.TempDir(), marks: &Marks{}}
		for _, path := range paths {
			r.paths = append(r.paths, r.path(path))
		}
		r.merger.OnSkip = func(n skip.Notice) { r.problems = append(r.problems, n.String()) }
		r.merger.Chain = pipeline.Func(r.take)(slog.DiscardHandler)
		r.restart()
		defer func() { r.watcher.Close() }()
		test(r)
	})
}

func (r *rig) take(_ context.Context, record slog.Record, _ slog.Handler) error {
	if f := frame.Of(record); f.RequestID != "" {
		r.got = append(r.got, f.RequestID)
	} else if id := loggedID.FindStringSubmatch(f.Body); id != nil {
		r.got = append(r.got, id[1])
	}
	return nil
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) problem(err error) { r.problems = append(r.problems, err.Error()) }

// restart goes on with nothing but the marks' JSON.
func (r *rig) restart() {
	if r.watcher != nil {
		r.watcher.Delivered()
		r.watcher.Close()
	}
	saved, err := json.Marshal(r.marks)
	require.NoError(r, err)
	r.marks, r.merger.Totals = &Marks{}, source.Totals{}
	require.NoError(r, json.Unmarshal(saved, r.marks))
	r.watcher = NewWatcher(r.paths, r.stdin, r.marks, 24*time.Hour, r.problem)
}

func (r *rig) round() (caughtUp bool) {
	caughtUp, err := r.watcher.Round(r.Context(), &r.merger)
	require.NoError(r, err)
	return caughtUp
}

// expect runs rounds until any change must have been seen, and checks what is new.
func (r *rig) expect(ids ...string) {
	r.Helper()
	for range 3 {
		r.round()
		time.Sleep(relistEvery)
	}
	r.expectSoFar(ids...)
}

func (r *rig) expectSoFar(ids ...string) {
	r.Helper()
	assert.Equal(r, ids, r.got)
	r.got = nil
}

// tick gives the time, a second later than at the last call.
func tick() time.Time {
	time.Sleep(time.Second)
	return time.Now()
}

func record(id string) []byte { return synth.Turn{Account: "a", RequestID: id}.Overload(tick()) }

func logged(id string) []byte { return filetest.Failover(tick(), "a", id) }

// archive adds a member to this hour's file in the folder "archive".
func (r *rig) archive(lines ...[]byte) string {
	return filetest.Archive(r, r.path("archive"), time.Now(), lines...)
}
