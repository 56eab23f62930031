package file

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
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

func minute(n int) time.Time { return time.Date(2026, 9, 12, 7, n, 0, 0, time.UTC) }

// busyRequest takes 200 kB when packed, so that a MiB is about five minutes.
func busyRequest(n int) []byte {
	noise := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return synth.Turn{Account: "a", RequestID: fmt.Sprint(n)}.Request(minute(n), "m", base64.StdEncoding.EncodeToString(noise))
}

func addBusyMinutes(t *testing.T, dir string, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		filetest.Archive(t, dir, minute(n), busyRequest(n))
	}
}

// readOnce gives the minutes of the requests that a run is given, and its skips.
func readOnce(t *testing.T, s *Source, saved *state.State) (minutes []int, skips []string) {
	t.Helper()
	r, err := s.Open(t.Context(), source.Run{State: saved, OnSkip: func(n skip.Notice) { skips = append(skips, n.String()) }})
	require.NoError(t, err)
	defer r.Close()
	r.Poll(t.Context())
	for _, more := r.Peek(); more; _, more = r.Peek() {
		require.NoError(t, r.Step(t.Context(), func(record slog.Record) error {
			if frame.Of(record).RequestID != "" {
				minutes = append(minutes, int(record.Time.Sub(minute(0)).Minutes()))
			}
			return nil
		}))
	}
	return minutes, skips
}

func TestAFocusReadsLittleMoreThanItsTimes(t *testing.T) {
	dir := t.TempDir()
	addBusyMinutes(t, dir, 0, 120)
	filetest.Archive(t, dir, minute(119), []byte("{broken\n"))
	s := New([]string{dir}, nil)
	s.Focus = Focus{Since: minute(100), Also: []time.Time{minute(30)}}

	minutes, skips := readOnce(t, s, &state.State{})
	assert.IsIncreasing(t, minutes)
	for n := range 120 {
		if n >= 28 && n < 32 || n >= 100 {
			assert.Contains(t, minutes, n)
		} else if n < 22 || n > 38 && n < 94 {
			assert.NotContains(t, minutes, n)
		}
	}
	require.Len(t, skips, 1)
	assert.Regexp(t, `T08\.jsonl\.gz \(from byte \d+\):2\d: `, skips[0])
}

func TestAStateGoesOnInAFocusedFileUntilTheFocusMoves(t *testing.T) {
	dir, saved := t.TempDir(), &state.State{}
	addBusyMinutes(t, dir, 0, 30)
	onlyGrown := func(since int) (*Source, bool) {
		s := New([]string{dir}, nil)
		s.Focus.Since = minute(since)
		grown, err := s.Compare(t.Context(), source.Run{State: saved, LogTime: minute(29)})
		require.NoError(t, err)
		return s, grown
	}
	s, _ := onlyGrown(20)
	first, _ := readOnce(t, s, saved)

	addBusyMinutes(t, dir, 30, 55)
	s, grown := onlyGrown(20)
	require.True(t, grown)
	rest, _ := readOnce(t, s, saved)
	cold, _ := readOnce(t, s, &state.State{})
	assert.Equal(t, cold, append(first, rest...))

	_, grown = onlyGrown(40)
	assert.False(t, grown)
}

func TestAStrayStampDoesNotMisleadAFocus(t *testing.T) {
	dir := t.TempDir()
	addBusyMinutes(t, dir, 0, 30)
	for range 15 { // the first probe, at 8 MiB, meets one of them
		filetest.Archive(t, dir, minute(0), busyRequest(-24*60))
	}
	addBusyMinutes(t, dir, 30, 40)
	s := New([]string{dir}, nil)
	s.Focus.Since = minute(20)
	minutes, _ := readOnce(t, s, &state.State{})
	assert.Contains(t, minutes, 20)
	assert.NotContains(t, minutes, 5)
}

func TestACopyOfAFocusedFileCountsOnce(t *testing.T) {
	dir := t.TempDir()
	addBusyMinutes(t, dir, 0, 30)
	require.NoError(t, os.Link(filepath.Join(dir, synth.FileName(minute(0))), filepath.Join(dir, "copy.jsonl.gz")))
	s := New([]string{dir}, nil)
	s.Focus.Since = minute(20)
	minutes, _ := readOnce(t, s, &state.State{})
	assert.Contains(t, minutes, 29)
	assert.IsIncreasing(t, minutes)
}

func TestDamageInAFocusedFileIsPlacedByTheWholeFile(t *testing.T) {
	dir := t.TempDir()
	addBusyMinutes(t, dir, 0, 30)
	path := filepath.Join(dir, synth.FileName(minute(0)))
	info, err := os.Stat(path)
	require.NoError(t, err)
	filetest.Append(t, path, []byte("no gzip member"))
	addBusyMinutes(t, dir, 30, 31)
	s := New([]string{dir}, nil)
	s.Focus.Since = minute(20)
	_, skips := readOnce(t, s, &state.State{})
	require.Len(t, skips, 1)
	assert.Contains(t, skips[0], fmt.Sprintf("bytes %d to", info.Size()))
}
