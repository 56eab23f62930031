package api

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/grafana/dskit/services"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/internal/testkit/viewtest"
	"github.com/quotalog/quotalog/stages/field"
)

func serve(view func() daemon.View) http.Handler {
	return Handler(view, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
}

func serving(v daemon.View) http.Handler { return serve(func() daemon.View { return v }) }

func TestOnlyMetricsAnswerDuringTheBacklog(t *testing.T) {
	handler := serving(daemon.View{})
	for _, path := range []string{"/ready", "/api/v1/status", "/api/v1/next", snapshotPath} {
		answer := viewtest.Get(t, handler, path)
		assert.Equal(t, http.StatusServiceUnavailable, answer.Code, path)
		assert.Equal(t, "5", answer.Header().Get("Retry-After"), path)
	}
	assert.Equal(t, http.StatusOK, viewtest.Get(t, handler, "/metrics").Code)
	assert.Equal(t, http.StatusOK, viewtest.Get(t, serving(daemon.View{Ready: true}), "/ready").Code)
}

func TestStatus(t *testing.T) {
	for _, accounts := range []int{0, 8} {
		answer := viewtest.Get(t, serving(viewtest.Pool(t, accounts)), "/api/v1/status")
		assert.Equal(t, "application/json", answer.Header().Get("Content-Type"))
		require.True(t, gjson.Valid(answer.Body.String()))
		status := gjson.Parse(answer.Body.String())
		assert.Len(t, status.Get("states").Array(), accounts)
		assert.Len(t, status.Get(`states.#(codexlb\.state=="blocked")#`).Array(), accounts/4)
		assert.EqualValues(t, accounts/4, status.Get("pool").Map()[field.PoolBlocked].Int())
	}
}

func TestNext(t *testing.T) {
	at := viewtest.Start
	refusal := func(account string, wait time.Duration) []byte {
		return synth.Turn{Account: account}.Refusal(at, synth.Window{ResetAt: at.Add(wait)})
	}
	free := synth.Turn{Account: "free"}.Reading(at, synth.Window{Minutes: 300, ResetAt: at.Add(time.Hour)}, synth.Window{})
	for name, c := range map[string]struct {
		lines               [][]byte
		model               string
		code                int
		account, retryAfter string
	}{
		"one is free":        {[][]byte{refusal("a", time.Hour), free}, "gpt-5.5", 200, "free", ""},
		"none is free":       {[][]byte{refusal("a", time.Hour), refusal("b", 5*time.Minute)}, "", 503, "b", "290"},
		"no known return":    {[][]byte{filetest.Failover(at, "a", "1")}, "", 503, "a", "60"},
		"none has the model": {[][]byte{free}, "gpt-5.3-codex-spark", 503, "", "60"},
		"no account":         {nil, "", 503, "", "60"},
	} {
		t.Run(name, func(t *testing.T) {
			answer := viewtest.Get(t, serving(viewtest.View(t, at.Add(10*time.Second), c.lines...)), "/api/v1/next?model="+c.model)
			assert.Equal(t, c.code, answer.Code)
			assert.Equal(t, c.retryAfter, answer.Header().Get("Retry-After"))
			assert.Equal(t, c.account, gjson.Parse(answer.Body.String()).Map()[field.AccountID].Str)
		})
	}
}

func TestServerIsReadOnly(t *testing.T) {
	for _, path := range []string{"/ready", "/metrics", "/api/v1/status", "/api/v1/next"} {
		answer := httptest.NewRecorder()
		serving(daemon.View{Ready: true}).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, nil))
		assert.Equal(t, http.StatusMethodNotAllowed, answer.Code, path)
	}
}

// listen serves handler on a port that has no host, until the test ends.
func listen(t *testing.T, handler http.Handler) string {
	t.Helper()
	listener, err := Listen(t.Context(), ":0")
	require.NoError(t, err)
	require.NoError(t, services.StartAndAwaitRunning(t.Context(), Service(listener, handler)))
	return listener.Addr().String()
}

func TestServerBindsLoopbackAndTurnsASilentClientAway(t *testing.T) {
	t.Parallel()
	address := listen(t, serving(daemon.View{}))
	require.True(t, strings.HasPrefix(address, "127.0.0.1:"), address)
	if testing.Short() {
		return
	}
	silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	require.NoError(t, silent.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(silent)
	require.NoError(t, err)
	require.NoError(t, silent.Close())
}

func TestFetchGivesTheServersSnapshot(t *testing.T) {
	view := viewtest.Pool(t, 8)
	address := listen(t, serving(view))
	for _, server := range []string{address, "http://" + address + "/"} {
		got, err := Fetch(t.Context(), server)
		require.NoError(t, err)
		assert.Equal(t, &view.Snapshot, got)
	}
}

func TestFetchExplainsWhatIsNoAnswer(t *testing.T) {
	escapes := viewtest.Pool(t, 1)
	escapes.Snapshot.Rows[0].Name = "\x1b[2J"
	for want, handler := range map[string]http.Handler{
		"still reading its backlog": serving(daemon.View{}),
		"answered 404":              http.NotFoundHandler(),
		"is not quotalog's":         serving(escapes),
		"EOF":                       http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		_, err := Fetch(t.Context(), "http://user:CANARY@"+listen(t, handler)+"?token=CANARY")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "CANARY")
	}
}

func BenchmarkStatus(b *testing.B) { viewtest.Benchmark(b, "/api/v1/status", serve) }

func BenchmarkNext(b *testing.B) { viewtest.Benchmark(b, "/api/v1/next?model=gpt-5.5", serve) }

func TestEveryAnswerTellsOfAnInputThatCannotBeRead(t *testing.T) {
	view := viewtest.Pool(t, 8)
	view.Unreadable = []string{"a.jsonl.gz: permission denied"}
	for path, code := range map[string]int{"/ready": 503, "/api/v1/next": 503, "/api/v1/status": 200} {
		answer := viewtest.Get(t, serving(view), path)
		assert.Equal(t, code, answer.Code, path)
		assert.True(t, json.Valid(answer.Body.Bytes()), path)
		assert.Contains(t, answer.Body.String(), view.Unreadable[0], path)
	}
	got, err := Fetch(t.Context(), listen(t, serving(view)))
	assert.Equal(t, &view.Snapshot, got)
	assert.ErrorContains(t, err, view.Unreadable[0])
}

func TestIdleConnectionsGiveWayToNewOnes(t *testing.T) {
	address := listen(t, serving(viewtest.Pool(t, 1)))
	var idle []net.Conn
	for range 2 * maxConnections {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		idle = append(idle, conn)
	}
	_, err := Fetch(t.Context(), address)
	require.NoError(t, err)
	for _, conn := range idle[:maxConnections] {
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Second)))
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	}
}
