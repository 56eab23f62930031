package file

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

func TestMemberTornAtEveryByte(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		watch(t, func(r *rig) {
			path := r.archive()
			for _, b := range append(synth.Member(record("1"), record("2")), synth.Member(record("3"))...) {
				filetest.Append(r, path, []byte{b})
				if r.round(); restarts {
					r.restart()
				}
			}
			r.expect("1", "2", "3")
			assert.Empty(r, r.complaints())
		}, "archive")
	}
}

func TestPreviousHourStillGrows(t *testing.T) {
	watch(t, func(r *rig) {
		previous := r.archive(record("1"))
		time.Sleep(time.Hour)
		r.archive(record("2"))
		r.expect("1", "2")
		filetest.Append(r, previous, synth.Member(record("3")))
		r.archive(record("4"))
		r.round()
		r.expectSoFar("3", "4")
	}, "archive")
}

func TestFoldersMergeByTime(t *testing.T) {
	watch(t, func(r *rig) {
		for i, folder := range []string{"b", "a", "b", "a"} {
			filetest.Archive(r, r.path(folder), time.Now(), record(fmt.Sprint(i)))
		}
		r.expect("0", "1", "2", "3")
	}, "a", "b", "a")
}

func TestRecoveryRewrite(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		watch(t, func(r *rig) {
			lines := [][]byte{record("1"), record("2"), record("3")}
			path := r.archive(lines[:2]...)
			torn := synth.Member(lines[2])
			filetest.Append(r, path, torn[:len(torn)-4])
			r.expect("1", "2", "3")
			if stopped {
				r.restart()
			}
			filetest.Recover(r, path, lines...)
			r.archive(record("4"))
			r.expect("4")
			assert.Len(r, r.marks.Files, 1)
		}, "archive")
	}
}

func TestRecoveryThatDropsLines(t *testing.T) {
	watch(t, func(r *rig) {
		first := record("1")
		path := r.archive(first, record("2"), record("3"))
		r.expect("1", "2", "3")
		filetest.Recover(r, path, first)
		r.archive(record("4"))
		r.expect("4")
	}, "archive")
}

func TestFileThatGoesIsReadToItsEnd(t *testing.T) {
	for name, remove := range map[string]func(path string) error{
		"deleted":    os.Remove,
		"moved away": func(path string) error { return os.Rename(path, path+".old") },
	} {
		t.Run(name, func(t *testing.T) {
			watch(t, func(r *rig) {
				r.archive(record("1"))
				r.expect("1")
				require.NoError(r, remove(r.archive(record("2"))))
				r.archive(record("3"))
				r.round()
				r.expectSoFar("2", "3")
				r.expect()
			}, "archive")
		})
	}
}

func TestFileThatGoesDuringARound(t *testing.T) {
	watch(t, func(r *rig) {
		r.archive(record("1"))
		r.expect("1")
		// This is a round, with the deletion after its look for abandoned files.
		require.NoError(r, os.Remove(r.archive(record("2"))))
		require.True(r, r.listIfDue(time.Now()))
		r.pickBusy()
		r.expect("2")
		assert.Empty(r, r.busy)
	}, "archive")
}

func TestFileReplacedInPlace(t *testing.T) {
	watch(t, func(r *rig) {
		older := synth.Member(record("2"), record("3"))
		path := r.archive(record("1"))
		r.expect("1")
		require.NoError(r, os.WriteFile(path, older, 0o600))
		r.expect("2", "3")
	}, "archive")
}

func TestFolderThatAppearsLater(t *testing.T) {
	watch(t, func(r *rig) {
		r.expect()
		require.Len(r, r.complaints(), 1)
		assert.Contains(r, r.complaints()[0], "waiting for it to appear")
		r.archive(record("1"))
		assert.True(r, r.round())
		r.expectSoFar("1")
	}, "archive")
}

func TestMountThatComesBackIsNotReadAgain(t *testing.T) {
	watch(t, func(r *rig) {
		r.archive(record("1"))
		r.expect("1")
		require.NoError(r, os.Rename(r.path("archive"), r.path("away")))
		r.expect()
		require.NoError(r, os.Mkdir(r.path("archive"), 0o700))
		r.expect()
		require.NoError(r, os.Remove(r.path("archive")))
		require.NoError(r, os.Rename(r.path("away"), r.path("archive")))
		r.archive(record("2"))
		r.expect("2")
	}, "archive")
}

func TestMountThatCachesTheFoldersTime(t *testing.T) {
	watch(t, func(r *rig) {
		r.archive(record("1"))
		r.expect("1")
		before, err := os.Stat(r.path("archive"))
		require.NoError(r, err)
		filetest.Archive(r, r.path("archive"), time.Now().Add(time.Hour), record("2"))
		require.NoError(r, os.Chtimes(r.path("archive"), time.Time{}, before.ModTime()))
		r.expect("2")
	}, "archive")
}

func TestRestartReadsOnlyNewBytes(t *testing.T) {
	watch(t, func(r *rig) {
		r.archive(record("1"))
		time.Sleep(time.Hour)
		path := r.archive(record("2"))
		r.expect("1", "2")
		r.restart()
		member := synth.Member(record("3"))
		filetest.Append(r, path, member)
		r.expect("3")
		assert.EqualValues(r, 1, r.totals.Files)
		assert.EqualValues(r, len(member), r.totals.Bytes)
	}, "archive")
}

func TestStopBetweenAnyTwoSteps(t *testing.T) {
	watch(t, func(r *rig) {
		var want []string
		for i := range 3000 {
			want = append(want, fmt.Sprint(i))
			filetest.Archive(r, r.path([]string{"a", "b"}[i%2]), time.Now(), record(want[i]))
		}
		for stop := 211; stop < len(want); stop += 211 {
			for len(r.got) < stop {
				require.False(r, r.steps(1))
			}
			r.restart()
		}
		r.expect(want...)
	}, "a", "b")
}

func TestMarksAreKeptOnlyForFilesWithinTheLookback(t *testing.T) {
	watch(t, func(r *rig) {
		filetest.Archive(r, r.path("archive"), time.Now().Add(-48*time.Hour), record("old"))
		r.archive(record("new"))
		r.expect("new")
		// An outage longer than the lookback loses nothing.
		var want []string
		for i := range 10 {
			time.Sleep(20 * time.Hour)
			want = append(want, fmt.Sprint(i))
			r.archive(record(want[i]))
		}
		r.restart()
		r.expect(want...)
		assert.Len(r, r.marks.Files, 2)
	}, "archive")
}

func TestMarksOfDeletedFilesGoAfterTheLookback(t *testing.T) {
	watch(t, func(r *rig) {
		for i := range 10 {
			hourly, other := r.archive(record("1")), r.path(fmt.Sprint("archive/", i, ".jsonl"))
			filetest.Append(r, other, record("2"))
			r.expect("1", "2")
			assert.LessOrEqual(r, len(r.marks.Files), 6)
			require.NoError(r, errors.Join(os.Remove(hourly), os.Remove(other)))
			time.Sleep(20 * time.Hour)
		}
	}, "archive")
}

func TestPipeInAFolderIsLeftAlone(t *testing.T) {
	watch(t, func(r *rig) {
		r.archive(record("1"))
		require.NoError(r, syscall.Mkfifo(r.path("archive/pipe.jsonl"), 0o600))
		r.expect("1")
	}, "archive")
}

func TestPathThatCannotBeReadMayHideABacklog(t *testing.T) {
	watch(t, func(r *rig) {
		require.NoError(r, syscall.Mkfifo(r.path("pipe"), 0o600))
		r.archive(record("1"))
		assert.False(r, r.round())
		require.Error(r, Check(r.path("pipe")))
		r.expect("1")
		assert.Len(r, r.complaints(), 1)
	}, "archive", "pipe")
}

func TestOptionalFolderThatWasNeverReadableHidesNothing(t *testing.T) {
	watch(t, func(r *rig) {
		r.source.Optional = []string{r.path("archive")}
		r.restart()
		r.expect()
		assert.Empty(r, r.complaints())
		closeIt := func() { require.NoError(r, os.Symlink("archive", r.path("archive"))) }
		closeIt()
		r.expect()
		assert.True(r, r.round())
		assert.Len(r, r.Progress().Notes, 1)

		require.NoError(r, os.Remove(r.path("archive")))
		r.archive(record("1"))
		r.expect("1")
		require.NoError(r, os.RemoveAll(r.path("archive")))
		closeIt()
		r.expect()
		assert.False(r, r.round())
	})
}
