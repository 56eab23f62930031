package store

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/stages/turn"
)

func TestReadingLeavesTheFolderAsItWas(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	s.Add(a)
	listing := func() (files []string) {
		names, err := filepath.Glob(s.Arg + "*")
		require.NoError(t, err)
		for _, name := range names {
			content, err := os.ReadFile(name)
			require.NoError(t, err)
			files = append(files, filepath.Base(name)+string(content))
		}
		return files
	}
	check := func(files, turns int) {
		before := listing()
		require.Len(t, before, files)
		assert.Len(t, newRig(t, s.Arg).readAll(source.Run{}), turns)
		assert.Equal(t, before, listing())
	}
	check(1, 2)

	// A writer that closes during a read leaves its rows in the WAL, as one that is killed does.
	lock, err := lockFiles(t.Context(), s.Arg)
	require.NoError(t, err)
	s.Add(served(a, 1))
	lock.release()
	check(3, 3)
	require.NoError(t, os.Remove(s.Arg+"-shm"))
	check(2, 3)
}

// A checkpoint that comes in the middle of a read changes nothing in what it sees.
func TestCheckpointDuringARead(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	s.Exec(`create table pad as with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) select 0 as v, zeroblob(1000) from n`)
	db, calls := &sqlite{path: s.Arg}, 0
	defer db.close()
	for _, wantCalls := range []int{2, 1} { // first with no -shm file to lock, then with one
		var seen map[int64]int
		calls = 0
		require.NoError(t, db.view(t.Context(), func(q queries) error {
			calls, seen = calls+1, map[int64]int{}
			return q.each(func(r row) {
				if len(seen) == 0 {
					require.NoError(t, writeAtOnce(s.Arg, `update pad set v = v + 1; pragma wal_checkpoint(passive)`))
				}
				seen[r.int(0)]++
			}, `select v from pad`)
		}))
		assert.Len(t, seen, 1)
		assert.Equal(t, wantCalls, calls)
	}
}

func TestAFileWithoutAWALIsReadWithNoLock(t *testing.T) {
	t.Parallel()
	for _, write := range []string{`update pad set v = 1`, `pragma journal_mode=wal; update pad set v = 1`} {
		path := filepath.Join(t.TempDir(), "store.db")
		require.NoError(t, writeAtOnce(path,
			`create table pad as with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) select 0 as v, zeroblob(1000) from n`))
		db, written := &sqlite{path: path}, false
		var seen map[int64]int
		require.NoError(t, db.view(t.Context(), func(q queries) error {
			seen = map[int64]int{}
			return q.each(func(r row) {
				if !written {
					written = assert.NoError(t, writeAtOnce(path, write))
				}
				seen[r.int(0)]++
			}, `select v from pad`)
		}))
		db.close()
		assert.Equal(t, map[int64]int{1: 2000}, seen, write)
	}
}

func TestAFileWithoutAWALIsNotReadInMidWrite(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "store.db")
	writer, err := sqlite3.Open(path)
	require.NoError(t, err)
	defer func() { _ = writer.Close() }()
	require.NoError(t, writer.Exec(`create table pad(v); begin exclusive`))

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, (&sqlite{path: path}).view(ctx, func(queries) error { return nil }), context.DeadlineExceeded)
}

func TestReadsGiveWayToACheckpoint(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	lock, err := lockFiles(t.Context(), s.Arg)
	require.NoError(t, err)
	s.Add(b)
	require.NoError(t, lock.holdCheckpoints(t.Context()))
	s.Exec(`create table pad as select zeroblob(5000000)`)
	lock.release()
	require.NoError(t, os.Chtimes(s.Arg+"-wal", time.Time{}, time.Now().Add(time.Hour))) // as if the writer never paused

	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = lockFiles(impatient, s.Arg)
	require.ErrorIs(t, err, context.Canceled)
	s.Add(a)
	lock, err = lockFiles(impatient, s.Arg)
	require.NoError(t, err)
	lock.release()
}

// writeAtOnce writes on a connection of its own that has no busy timeout, so it fails if it would have to wait.
func writeAtOnce(path, sql string) error {
	conn, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Exec(`pragma synchronous=off; pragma wal_autocheckpoint=20;` + sql)
}

const (
	followerVariable = "STORE_TEST_FOLLOW"
	busyRows         = 300
)

// The follower is a process of its own. If the test may, it makes it another user, who cannot write the folder.
func TestBesideABusyWriter(t *testing.T) {
	if path := os.Getenv(followerVariable); path != "" {
		followBusyWriter(t, path)
		return
	}
	t.Parallel()
	dir := storetest.OpenTempDir(t)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))
	s := storetest.SQLiteAt(t, filepath.Join(dir, "data", "store.db"))
	s.Add(a)

	program, err := os.ReadFile(os.Args[0])
	require.NoError(t, err)
	syscall.ForkLock.RLock() // no child may inherit the file while it is open for writing
	err = os.WriteFile(filepath.Join(dir, "follower"), program, 0o755)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	follower := exec.CommandContext(t.Context(), filepath.Join(dir, "follower"), "-test.run=^TestBesideABusyWriter$", "-test.timeout=2m")
	follower.Dir, follower.Env, follower.Stdout, follower.Stderr = dir, []string{followerVariable + "=" + s.Arg}, t.Output(), t.Output()
	ready, readyEnd, err := os.Pipe()
	require.NoError(t, err)
	follower.ExtraFiles = []*os.File{readyEnd}
	if os.Geteuid() == 0 {
		follower.SysProcAttr = &syscall.SysProcAttr{Credential: storetest.Nobody}
	}
	require.NoError(t, follower.Start())
	require.NoError(t, readyEnd.Close())
	_, _ = ready.Read(make([]byte, 1))

	withWAL := 0
	for i := 1; i <= busyRows; i++ {
		require.NoError(t, writeAtOnce(s.Arg, "begin;"+storetest.SQL(poll(a, float64(i), float64(i)), served(a, float64(i)))+"commit"))
		if _, err := os.Stat(s.Arg + "-wal"); err == nil {
			withWAL++
		}
	}
	require.NoError(t, follower.Wait())
	t.Logf("%d of %d writes left the WAL in place", withWAL, busyRows)

	s.Add(b)
	left, err := filepath.Glob(s.Arg + "*")
	require.NoError(t, err)
	assert.Equal(t, []string{s.Arg}, left)
}

func followBusyWriter(t *testing.T, path string) {
	t.Helper()
	r := newRig(t, path).follow(nil)
	r.round(-1)
	require.NoError(t, os.NewFile(3, "ready").Close())
	var got, want []*turn.Turn
	for n := 0; len(got) < 2*busyRows; n++ {
		r.clock = r.clock.Add(time.Second)
		got = append(got, r.round(-1)...)
		require.Empty(t, r.Progress().Unreadable)
		time.Sleep(time.Duration(n%3) * 5 * time.Millisecond) // so that the WAL files also go
	}
	want = r.readAll(source.Run{})[2:]
	require.Equal(t, brief(want), brief(got))
	require.Equal(t, fmt.Sprintf("%d a completion", busyRows), brief(got)[len(got)-1])
}
