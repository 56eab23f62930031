package e2e

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is how long a condition may take, on a machine that is very busy.
const patience = 2 * time.Minute

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for "+what)
	}
}

// output can be read while a process writes to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is one run of quotalog.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr output
	ended          chan struct{}
}

// start runs the process until the test ends, and then checks that it gave nothing private away.
func (p *process) start() *process {
	require.NoError(p.t, p.Start())
	p.ended = make(chan struct{})
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	p.t.Cleanup(func() {
		<-p.ended
		assert.NotContains(p.t, p.stdout.String()+p.stderr.String(), "CANARY")
		assert.NotContains(p.t, p.stderr.String(), "DATA RACE")
		if p.t.Failed() && p.stderr.String() != "" {
			p.t.Log(p.stderr.String())
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// exit waits for the exit code.
func (p *process) exit() int {
	p.t.Helper()
	await(p.t, "the exit", func() bool { return !p.running() })
	return p.ProcessState.ExitCode()
}

// stop sends SIGTERM, which must end the process well before a service manager would kill it.
func (p *process) stop() {
	p.t.Helper()
	asked := time.Now()
	require.NoError(p.t, p.Process.Signal(syscall.SIGTERM))
	require.Zero(p.t, p.exit())
	require.Less(p.t, time.Since(asked), 20*time.Second)
}

// says waits for a pattern on stderr, and gives its last group.
func (p *process) says(pattern string) string {
	p.t.Helper()
	var match []string
	expression := regexp.MustCompile(pattern)
	await(p.t, pattern, func() bool {
		running := p.running()
		match = expression.FindStringSubmatch(p.stderr.String())
		return match != nil || !running
	})
	require.NotNil(p.t, match, "it ended without saying "+pattern)
	return match[len(match)-1]
}

func (p *process) prints(text string) {
	p.t.Helper()
	await(p.t, text, func() bool { return strings.Contains(p.stdout.String(), text) })
}

func (p *process) url() string { return p.says(`listening on (\S+)\n`) }

func (p *process) get(path string) (status int, body string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, p.url()+path, nil)
	require.NoError(p.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(p.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.NotContains(p.t, string(text), "CANARY")
	return response.StatusCode, string(text)
}

// metric adds up a metric's series.
func (p *process) metric(name string) (sum int) {
	p.t.Helper()
	_, text := p.get("/metrics")
	for _, match := range regexp.MustCompile(`(?m)^`+name+`(?:{.*})? (.*)$`).FindAllStringSubmatch(text, -1) {
		value, err := strconv.ParseFloat(match[1], 64)
		require.NoError(p.t, err)
		sum += int(value)
	}
	return sum
}

func (p *process) awaitMetric(name string, want int) {
	p.t.Helper()
	await(p.t, name, func() bool { return p.metric(name) == want })
}
