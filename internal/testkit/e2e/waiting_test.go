package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

func TestTailStartsBeforeCodexLBHasMadeItsData(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	data := filepath.Join(h.home, "volume")
	p := h.command("tail", data, "--format", "json").start()
	p.says("caught up")

	require.NoError(t, os.Mkdir(data, 0o700))
	a := storetest.NewAccount('a', time.Now())
	storetest.SQLiteAt(t, filepath.Join(data, "store.db")).Add(a)
	p.prints(a.ID)
	turn := synth.Turn{Account: a.ID, Seat: a.Seat, RequestID: "archived"}
	filetest.Archive(t, filepath.Join(data, "conversation-archive"), time.Now(), turn.Overload(time.Now()))
	p.prints("archived")
	p.stop()
}

func TestWaitKnowsOfTheRefusalJustBeforeIt(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	log, before := filepath.Join(h.home, "app.log"), time.Now().Add(-time.Minute)
	turn := synth.Turn{Account: "first", RequestID: "served"}
	filetest.Archive(t, h.archive, before, turn.Reading(before, synth.Window{Used: 5, Minutes: 300, ResetAt: before.Add(time.Hour)}, synth.Window{}))
	filetest.Append(t, log, filetest.Failover(time.Now(), "first", "refused"))
	p := h.command("next", "--wait", h.archive, log).start()
	p.says("waiting")

	time.Sleep(time.Second)
	turn.Account = "second"
	filetest.Archive(t, h.archive, time.Now(), turn.Reading(time.Now(), synth.Window{Used: 50, Minutes: 300, ResetAt: before.Add(time.Hour)}, synth.Window{}))
	assert.Zero(t, p.exit())
	assert.Equal(t, "second\n", p.stdout.String())
}

func TestWaitOutlastsAServersBacklogUntilItIsInterrupted(t *testing.T) {
	t.Parallel()
	starting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer starting.Close()
	p := newHost(t).command("next", "--wait", "--server", starting.URL).start()
	p.says("backlog")
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	assert.Equal(t, 1, p.exit())
	p.says("interrupted")
	assert.Empty(t, p.stdout.String())
}

func TestWatchBesideAStoreLeavesOutOldHours(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	a := storetest.NewAccount('a', time.Now().Add(-time.Minute))
	storetest.SQLiteAt(t, filepath.Join(h.archive, "..", "store.db")).Add(a)
	filetest.Archive(t, h.archive, time.Now().Add(-5*time.Hour), synth.Turn{Account: a.ID}.Overload(time.Now().Add(-5*time.Hour)), []byte("{broken\n"))
	h.refuse(a.ID)
	p := h.command("status", "--watch").start()
	p.prints("available")
	p.stop()
	assert.NotContains(t, p.stderr.String(), "skipped")
}

func TestWatchCanBeStoppedWhileItWaitsForAnInput(t *testing.T) {
	t.Parallel()
	p := newHost(t).command("status", "--watch").start()
	p.says("waiting for one to appear")
	p.stop()
}
