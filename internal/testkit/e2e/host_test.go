package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/stages/field"
)

// host is a home folder with codex-lb's archive in its default place, and a fake Loki.
type host struct {
	t                    testing.TB
	binary               string
	home, archive, state string
	loki                 *lokitest.Fake
}

func newHost(t testing.TB) *host {
	t.Helper()
	path, err := binary()
	require.NoError(t, err)
	home := t.TempDir()
	h := &host{t, path, home, filepath.Join(home, ".codex-lb", "conversation-archive"), filepath.Join(home, "state"), lokitest.NewFake(t)}
	require.NoError(t, os.MkdirAll(h.archive, 0o700))
	t.Cleanup(func() {
		saved, _ := os.ReadFile(h.stateFile())
		for _, text := range append(h.loki.Lines(), string(saved)) {
			assert.NotContains(t, text, "CANARY")
		}
	})
	return h
}

func (h *host) stateFile() string { return filepath.Join(h.state, "state.json") }

// command prepares a run that sees nothing of the developer's environment.
func (h *host) command(args ...string) *process {
	p := &process{t: h.t, Cmd: exec.CommandContext(h.t.Context(), h.binary, args...)}
	p.Env, p.Stdout, p.Stderr = []string{"HOME=" + h.home}, &p.stdout, &p.stderr
	return p
}

// tail prepares a tail of the archive that pushes to the fake.
func (h *host) tail(args ...string) *process {
	return h.command(append([]string{"tail", h.archive, "--state.dir", h.state, "--loki.url", h.loki.URL, "--http.listen", ":0"}, args...)...)
}

// refuse archives a request that is refused for an hour.
func (h *host) refuse(account string) {
	now, turn := time.Now(), synth.Turn{Account: account, RequestID: account}
	filetest.Archive(h.t, h.archive, now, turn.Request(now, "gpt-5.5", ""), turn.Refusal(now, synth.Window{ResetAt: now.Add(time.Hour)}))
}

// answer makes the fake answer every push with a status.
func (h *host) answer(status int) {
	h.loki.Answer(func(lokitest.Push) (int, string) { return status, "CANARY" })
}

func (h *host) accept() { h.answer(http.StatusNoContent) }

// refused gives the account of each refusal in the fake, repeats included.
func (h *host) refused() (accounts []string) {
	for _, line := range h.loki.Lines() {
		if fields := gjson.Parse(line).Map(); fields[field.Event].Str == field.EventRefusal {
			accounts = append(accounts, fields[field.AccountID].Str)
		}
	}
	return accounts
}

// awaitRefused waits for the last of the accounts, and checks the rest.
func (h *host) awaitRefused(accounts ...string) {
	h.t.Helper()
	await(h.t, "a push", func() bool { return slices.Contains(h.refused(), accounts[len(accounts)-1]) })
	assert.Equal(h.t, accounts, h.refused())
}
