package check_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
)

func need(t *testing.T, tool string) {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("skipped: this needs %s on PATH", tool)
	}
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// start runs a program until the test ends.
func start(t *testing.T, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = t.Output()
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
}

// build compiles one of the repository's commands.
func build(t *testing.T, folder string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), filepath.Base(folder))
	run(t, "go", "build", "-o", program, filepath.Join(root, folder))
	return program
}

// stack is a Loki on the shipped config, and the quotalog that writes to it.
type stack struct {
	*lokitest.Real
	quotalog string
}

func startStack(t *testing.T, flags ...string) stack {
	t.Helper()
	flags = append(flags, "-ruler.poll-interval=1s", "-ruler.evaluation-interval=1s")
	return stack{lokitest.StartRealWith(t, string(read(t, "deploy/loki.yaml")), flags...), build(t, "cmd/quotalog")}
}

// startTenants gives a stack in which each case has a tenant of its own, under Loki's default series limit.
func startTenants(t *testing.T, flags ...string) stack {
	t.Helper()
	return startStack(t, append(flags, "-auth.enabled=true", "-querier.max-query-series=500")...)
}

func (s stack) tenant(name string) server { return server{s.URL, "/loki/api/v1", name} }

func (s stack) replay(t *testing.T, tenant string, args ...string) server {
	t.Helper()
	run(t, s.quotalog, append([]string{"replay", "--loki.url", s.URL, "--loki.tenant-id", tenant, "--loki.max-age=0", "--loki.flush-wait=0", "--loki.stream-rate-bytes=0"}, args...)...)
	return s.tenant(tenant)
}
