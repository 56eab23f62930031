package lokitest

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

//go:embed loki.yaml
var defaultConfig string

// Real is a Loki process on loopback.
type Real struct {
	URL string
	// Dir is its storage.
	Dir string
	// Tenant is whose entries are queried, where Loki has auth on.
	Tenant string

	binary    string
	args, env []string
	process   *exec.Cmd
}

// StartReal starts the loki on PATH or in LOKI_BIN, until the test ends. It
// skips the test if there is none, or with -short. Flags go to Loki after its config.
func StartReal(t testing.TB, flags ...string) *Real {
	t.Helper()
	return StartRealWith(t, defaultConfig, flags...)
}

// StartRealWith is StartReal with another config, which must take its storage
// and ports from LOKI_DIR, LOKI_HTTP_PORT and LOKI_GRPC_PORT.
func StartRealWith(t testing.TB, configText string, flags ...string) *Real {
	t.Helper()
	binary, err := exec.LookPath(cmp.Or(os.Getenv("LOKI_BIN"), "loki"))
	if os.Getenv("LOKI_BIN") != "" {
		require.NoError(t, err)
	}
	if err != nil || testing.Short() {
		t.Skip("skipped: this needs a real loki, on PATH or in LOKI_BIN, and no -short")
	}
	dir, port := t.TempDir(), FreePort(t)
	config := filepath.Join(dir, "loki.yaml")
	require.NoError(t, os.WriteFile(config, []byte(configText), 0o600))
	l := &Real{
		URL: "http://127.0.0.1:" + port, Dir: dir, binary: binary,
		args: append([]string{"-config.file=" + config, "-config.expand-env=true"}, flags...),
		env:  []string{"LOKI_DIR=" + dir, "LOKI_HTTP_PORT=" + port, "LOKI_GRPC_PORT=" + FreePort(t)},
	}
	t.Cleanup(l.Kill)
	l.Start(t)
	return l
}

// SeeUnflushed is a flag that lets queries see old entries before they are flushed.
const SeeUnflushed = "-ingester.query-store-max-look-back-period=-1ns"

// FreePort gives a loopback port that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// Start runs Loki, again after Kill, and waits until it is ready.
func (l *Real) Start(t testing.TB) {
	t.Helper()
	log, err := os.Create(filepath.Join(l.Dir, "loki.log"))
	require.NoError(t, err)
	defer func() { _ = log.Close() }()
	l.process = exec.CommandContext(t.Context(), l.binary, l.args...)
	l.process.Env, l.process.Stderr = l.env, log
	require.NoError(t, l.process.Start())
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if status, _ := l.Call(t, http.MethodGet, "/ready"); status == http.StatusOK {
			return
		}
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			t.Fatalf("Loki did not get ready:\n%s", said)
		}
	}
}

// Kill ends Loki as a crash would.
func (l *Real) Kill() {
	if l.process != nil && l.process.Process != nil {
		_ = l.process.Process.Kill()
		_ = l.process.Wait()
	}
}

// Call gives Loki's answer to a request; status 0 if there is none.
func (l *Real) Call(t testing.TB, method, path string) (status int, body []byte) {
	t.Helper()
	return l.call(t, method, path, nil)
}

// Push stores one line as another writer would.
func (l *Real) Push(t testing.TB, labels map[string]string, at time.Time, line string) {
	t.Helper()
	content, err := json.Marshal(map[string]any{"streams": []any{map[string]any{"stream": labels, "values": [][]string{{fmt.Sprint(at.UnixNano()), line}}}}})
	require.NoError(t, err)
	status, body := l.call(t, http.MethodPost, "/loki/api/v1/push", content)
	require.Equal(t, http.StatusNoContent, status, "%s", body)
}

func (l *Real) call(t testing.TB, method, path string, content []byte) (status int, body []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, l.URL+path, bytes.NewReader(content))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	if l.Tenant != "" {
		request.Header.Set("X-Scope-OrgID", l.Tenant)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil
	}
	defer func() { _ = response.Body.Close() }()
	body, _ = io.ReadAll(response.Body)
	return response.StatusCode, body
}

// Sample is one series in the answer to an instant query.
type Sample struct {
	Labels map[string]string `json:"metric"`
	// Value is the time and the number.
	Value [2]json.Number `json:"value"`
}

// Query runs a metric query at an instant.
func (l *Real) Query(t testing.TB, query string, at time.Time) []Sample {
	t.Helper()
	return result[Sample](t, l, "query", url.Values{"query": {query}, "time": {fmt.Sprint(at.UnixNano())}})
}

// Lines runs a log query, for up to 5000 lines.
func (l *Real) Lines(t testing.TB, query string, from, to time.Time) (lines []string) {
	t.Helper()
	type stream struct {
		Values [][2]string `json:"values"`
	}
	for _, s := range result[stream](t, l, "query_range", url.Values{
		"query": {query}, "start": {fmt.Sprint(from.UnixNano())}, "end": {fmt.Sprint(to.UnixNano())}, "limit": {"5000"},
	}) {
		for _, value := range s.Values {
			lines = append(lines, value[1])
		}
	}
	return lines
}

func result[T any](t testing.TB, l *Real, endpoint string, params url.Values) []T {
	t.Helper()
	status, body := l.Call(t, http.MethodGet, "/loki/api/v1/"+endpoint+"?"+params.Encode())
	require.Equal(t, http.StatusOK, status, "%s: %s", params.Get("query"), body)
	var answer struct {
		Data struct {
			Result []T `json:"result"`
		} `json:"data"`
	}
	require.NoError(t, json.Unmarshal(body, &answer))
	return answer.Data.Result
}
