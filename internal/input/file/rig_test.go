package file

import (
	"encoding/json"
	"log/slog"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
)

// rig follows paths in a folder of its own, on a clock that only the test moves.
type rig struct {
	*testing.T
	dir    string
	paths  []string
	source *Source
	state  *state.State
	*reader
	// got holds the request ids of the failures that were handed on.
	got, skips []string
}

var loggedID = regexp.MustCompile(`request_id=(\w+)`)

// watch runs a test on paths within a new folder.
func watch(t *testing.T, test func(*rig), paths ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 9, 12, 7, 10, 0, 0, time.UTC)))
		r := &rig{T: t, dir: t.TempDir(), state: &state.State{}}
		for _, path := range paths {
			r.paths = append(r.paths, r.path(path))
		}
		r.source = New(r.paths, nil)
		r.restart()
		defer func() { r.Close() }()
		test(r)
	})
}

func (r *rig) take(record slog.Record) error {
	if f := frame.Of(record); f.RequestID != "" {
		r.got = append(r.got, f.RequestID)
	} else if id := loggedID.FindStringSubmatch(f.Body); id != nil {
		r.got = append(r.got, id[1])
	}
	return nil
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// complaints gives the skips so far, and the present problems.
func (r *rig) complaints() []string {
	all := slices.Clone(r.skips)
	for _, err := range slices.Concat(r.Progress().Unreadable, r.Progress().Notes) {
		all = append(all, err.Error())
	}
	return all
}

// restart goes on with nothing but the state's JSON.
func (r *rig) restart() {
	if r.reader != nil {
		r.Release()
		r.Close()
	}
	saved, err := json.Marshal(r.state)
	require.NoError(r, err)
	r.state = &state.State{}
	require.NoError(r, json.Unmarshal(saved, r.state))
	r.reader = r.open(r.state)
}

func (r *rig) open(from *state.State) *reader {
	opened, err := r.source.Open(r.Context(), source.Run{
		State: from, Follow: true, Lookback: 24 * time.Hour, OnSkip: func(n skip.Notice) { r.skips = append(r.skips, n.String()) },
	})
	require.NoError(r, err)
	return opened.(*reader)
}

// steps polls and takes up to n steps. It reports whether that was all.
func (r *rig) steps(n int) bool {
	r.Poll(r.Context())
	for ; n > 0 && r.pass != nil; n-- {
		require.NoError(r, r.Step(r.Context(), r.take))
	}
	return r.pass == nil
}

func (r *rig) round() (complete bool) {
	r.complete = time.Time{}
	r.steps(math.MaxInt)
	return !r.complete.IsZero()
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
