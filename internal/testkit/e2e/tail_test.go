package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

func TestDefaultFolders(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.refuse("first")
	look := h.command("tail").start()
	look.prints("first")
	look.stop()
	states, err := filepath.Glob(filepath.Join(h.home, ".local/state/quotalog/*/state-stdout.json"))
	require.NoError(t, err)
	assert.Len(t, states, 1)

	// A look at the console has taken nothing from Loki.
	h.command("tail", "--loki.url", h.loki.URL).start()
	h.awaitRefused("first")

	h.archive = filepath.Join(h.home, "data", "conversation-archive")
	moved := h.command("tail")
	moved.Env = append(moved.Env, "CODEX_LB_DATA_DIR="+filepath.Dir(h.archive), "XDG_STATE_HOME="+h.state)
	moved.start().says("waiting for one to appear")
	h.refuse("second")
	moved.prints("second")
	assert.DirExists(t, filepath.Join(h.state, "quotalog"))
}

func TestRestartRepeatsNothing(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.refuse("first")
	p := h.tail().start()
	p.says("caught up")
	h.refuse("second")
	p.awaitMetric("codexlb_pool_blocked", 2)
	p.stop()
	assert.Empty(t, p.stdout.String())

	h.refuse("third")
	h.tail().start().awaitMetric("codexlb_pool_blocked", 3)
	h.awaitRefused("first", "second", "third")
}

func TestBackfillSaysWhenItShows(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	for account, age := range map[string]time.Duration{"stale": 8 * 24 * time.Hour, "recent": 5 * time.Hour} {
		at := time.Now().Add(-age)
		filetest.Archive(t, h.archive, at, synth.Turn{Account: account}.Refusal(at, synth.Window{Minutes: 43200, ResetAt: at.AddDate(0, 0, 20)}))
	}
	p := h.tail().start()
	p.says("become visible")
	assert.NotContains(t, p.stderr.String(), "max-age")
	p.awaitMetric("codexlb_pool_blocked", 2)
	h.awaitRefused("recent")
}

func TestWrongCredentialsKeepThePosition(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.loki.Answer(func(p lokitest.Push) (int, string) {
		if token := p.Header.Get("Authorization"); token != "Bearer right" {
			return http.StatusUnauthorized, token
		}
		return http.StatusNoContent, ""
	})
	with := func(token string) *process {
		p := h.tail()
		p.Env = append(p.Env, "QUOTALOG_LOKI_BEARER_TOKEN="+token)
		return p.start()
	}
	h.refuse("first")
	p := with("CANARY")
	p.says("check the credentials")
	p.stop()
	with("right")
	h.awaitRefused("first")
}

func TestAnswersStayCurrentWhileLokiIsDown(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.answer(http.StatusBadGateway)
	h.refuse("first")
	p := h.tail().start()
	p.awaitMetric("quotalog_delivery_failing", 1)
	h.refuse("second")
	p.awaitMetric("codexlb_pool_blocked", 2)

	code, _ := p.get("/api/v1/next?model=gpt-5.5")
	assert.Equal(t, http.StatusServiceUnavailable, code)
	assert.Equal(t, 3, h.command("next", "--server", p.url()).start().exit())
	status := h.command("status", "--server", p.url()).start()
	assert.Zero(t, status.exit())
	assert.Contains(t, status.stdout.String(), "second")

	h.accept()
	await(t, "delivery", func() bool {
		require.Equal(t, 2, p.metric("codexlb_quota_failures_total"))
		return len(h.refused()) == 2
	})
	p.awaitMetric("quotalog_delivery_failing", 0)
	h.refuse("third")
	p.awaitMetric("codexlb_quota_failures_total", 3)
	h.awaitRefused("first", "second", "third")
}

func TestSIGTERMWhileLokiIsGone(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.refuse("first")
	h.loki.Close()
	p := h.tail().start()
	p.says("check that Loki runs")
	p.stop()
	p.says("the next start sends them")
}

func TestSIGTERMWhileLokiHangs(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	var hanging output
	h.loki.Answer(func(lokitest.Push) (int, string) {
		_, _ = hanging.Write([]byte("push"))
		<-t.Context().Done()
		return http.StatusBadGateway, ""
	})
	h.refuse("first")
	p := h.tail("--loki.timeout", "1h").start()
	await(t, "a push", func() bool { return hanging.String() != "" })
	p.stop()
	h.accept()
	h.tail().start()
	h.awaitRefused("first")
}

func TestSIGTERMWhileStdoutIsBlocked(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	const accounts = 1000 // their entries fill any pipe
	for i := range accounts {
		h.refuse(fmt.Sprint("account", i))
	}
	unread, stdout, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _, _ = unread.Close(), stdout.Close() }()
	p := h.tail("--format", "json")
	p.Stdout = stdout
	p.start().awaitMetric("codexlb_pool_blocked", accounts)
	p.stop()
	h.tail().start().says("caught up")
	assert.Len(t, h.refused(), accounts)
}

func TestLockedDamagedAndNewerState(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.refuse("first")
	first := h.tail().start()
	first.says("caught up")
	second := h.tail().start()
	second.says("locked by another quotalog")
	assert.Equal(t, 1, second.exit())
	first.stop()

	require.NoError(t, os.Truncate(h.stateFile(), 100))
	rebuilt := h.tail().start()
	rebuilt.says("state file is damaged; rebuilding")
	rebuilt.says("caught up")
	rebuilt.awaitMetric("codexlb_pool_blocked", 1)
	rebuilt.stop()

	saved, err := os.ReadFile(h.stateFile())
	require.NoError(t, err)
	saved = bytes.Replace(saved, []byte(`"version":2`), []byte(`"version":3`), 1)
	require.NoError(t, os.WriteFile(h.stateFile(), saved, 0o600))
	older := h.tail().start()
	older.says("format version 3")
	assert.Equal(t, 1, older.exit())
	kept, err := os.ReadFile(h.stateFile())
	require.NoError(t, err)
	assert.Equal(t, saved, kept)
}

func TestNothingCanBeRead(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	pipe := filepath.Join(h.home, "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	p := h.command("tail", pipe).start()
	p.says("give it as standard input")
	assert.Equal(t, 1, p.exit())
}

func TestLogOnStdinAcrossARestart(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	var log []byte
	var accounts []string
	for i := range 3 {
		accounts = append(accounts, fmt.Sprint("account", i))
		log = append(log, filetest.Failover(time.Now().Add(time.Duration(i-4)*time.Minute), accounts[i], "request")...)
		p := h.tail("-")
		p.Stdin = bytes.NewReader(log)
		p.start()
		h.awaitRefused(accounts...)
		p.says("standard input has ended")
		p.stop()
	}
}

func TestWatchRefreshes(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	watches := []*process{h.command("status", "--watch", h.archive).start(), h.command("status", "--watch", "--server", h.tail().start().url()).start()}
	for _, account := range []string{"first", "second"} {
		h.refuse(account)
		for _, p := range watches {
			p.prints(account)
		}
	}
	for _, p := range watches {
		p.stop()
	}
}
