package loki_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/loki/pkg/push"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/stages"
)

const incident = "../../fixtures/incident.jsonl"

func newSink(t *testing.T, url string, adjust ...func(*loki.Config)) *loki.Sink {
	t.Helper()
	config := loki.NewConfig(url)
	config.MaxAge, config.Client.BackoffConfig.MinBackoff, config.Client.BackoffConfig.MaxBackoff = 0, time.Millisecond, time.Millisecond
	config.StreamRate, config.FlushWait = 0, 0
	for _, f := range adjust {
		f(&config)
	}
	sink, err := loki.New(config)
	require.NoError(t, err)
	return sink
}

func replay(t *testing.T, sink slog.Handler, path string) {
	t.Helper()
	_, err := pipeline.Replay(t.Context(), pipeline.Chain(sink, stages.Default(stages.Options{})...), []string{path}, pipeline.Options{})
	require.NoError(t, err)
}

// send pushes an error entry for each time.
func send(t *testing.T, sink *loki.Sink, times ...time.Time) error {
	t.Helper()
	for _, at := range times {
		r := slog.NewRecord(at, slog.LevelError, "request failed", 0)
		r.Add("codexlb.event", "error")
		require.NoError(t, sink.Handle(t.Context(), r))
	}
	return sink.Flush(t.Context())
}

var noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)

func three() []time.Time { return []time.Time{noon, noon.Add(time.Second), noon.Add(2 * time.Second)} }

func TestLokiGetsTheJSONLinesInOneOrderedStreamARequest(t *testing.T) {
	fake := lokitest.NewFake(t)
	sink := newSink(t, fake.URL, func(c *loki.Config) {
		c.Client.BatchSize = 4000
		require.NoError(t, c.Client.ExternalLabels.Set(`env=a"} b`))
	})
	var printed bytes.Buffer
	replay(t, slog.NewMultiHandler(sink, pipeline.JSON(&printed)), incident)
	slog.New(sink).Info("a program's own record is not pushed")
	require.NoError(t, sink.Flush(t.Context()))

	assert.ElementsMatch(t, strings.Split(strings.TrimSpace(printed.String()), "\n"), fake.Lines())
	assert.EqualValues(t, len(fake.Lines()), sink.Stats().Delivered)
	for _, p := range fake.Stored() {
		require.Len(t, p.Streams, 1)
		assert.LessOrEqual(t, p.Size(), 4000)
		s := p.Streams[0]
		assert.IsNonDecreasing(t, mapEntries(s, func(e push.Entry) int64 { return e.Timestamp.UnixNano() }))
		for _, e := range s.Entries {
			var line struct {
				Time     time.Time
				Event    string `json:"codexlb.event"`
				Account  string `json:"codexlb.account_id"`
				Seat     string `json:"codexlb.seat"`
				Family   string `json:"codexlb.limit.family"`
				Observed int64  `json:"codexlb.observed_at"`
			}
			require.NoError(t, json.Unmarshal([]byte(e.Line), &line))
			var lane int64
			if line.Event == "state" || line.Event == "quota" || line.Event == "usage" {
				lane = e.Timestamp.Unix() / 1800 % 5
			}
			assert.Equal(t, fmt.Sprintf(`{codexlb_event=%q, codexlb_lane="%d", env="a\"} b", service_name="quotalog"}`, line.Event, lane), s.Labels)
			if line.Event == "state" {
				assert.Equal(t, time.Duration(line.Observed-1_700_000_000)-time.Second, e.Timestamp.Sub(line.Time))
				assert.Equal(t, push.LabelsAdapter{
					{Name: "codexlb_account_id", Value: line.Account}, {Name: "codexlb_seat", Value: line.Seat}, {Name: "codexlb_limit_family", Value: line.Family},
				}, e.StructuredMetadata)
			}
		}
	}
}

func mapEntries(s push.Stream, f func(push.Entry) int64) (values []int64) {
	for _, e := range s.Entries {
		values = append(values, f(e))
	}
	return values
}

func TestAnswers(t *testing.T) {
	for _, tc := range []struct {
		status    int
		body      string
		tries     int64
		delivered int64
		problem   string
	}{
		{429, "ingestion rate limit exceeded", 2, 3, ""},
		{503, "", 2, 3, ""},
		{500, "grpc: received message larger than max", 4, 3, ""},
		{413, "", 4, 3, ""},
		{400, "2 errors like: entry for stream '{}' has timestamp too old: x", 1, 1, "2 entries did not reach Loki: older than Loki accepts"},
		{400, "entry too far behind\nuser 'fake', total ignored: 1 out of 3", 2, 3, ""},
		{400, "entry too far behind, oldest acceptable timestamp is: 2026-09-12T12:00:01Z',\nuser 'fake', total ignored: 1 out of 2", 3, 3, ""},
		{400, "entry out of order", 2, 3, ""},
		{400, "1 errors like: stream '{a=\"b; c\"}' has timestamp too old: x; 1 errors like: Max entry size '9' bytes exceeded", 1, 1, "raise its max_line_size"},
		{400, "entry for stream '{}' has timestamp too new: x", 1, 2, "check the clocks"},
		{400, "SECRET", 1, 0, "400 Bad Request; check the --loki.* settings"},
		{422, "SECRET", 1, 0, "check the --loki.* settings"},
		{400, "1 errors like: has timestamp too old: x; 2 errors like: SECRET", 1, 0, "check the --loki.* settings"},
		{400, "tenant ID 'team/a' contains unsupported character '/'", 1, 0, "--loki.tenant-id may have"},
		{400, "multiple org IDs present", 1, 0, "one tenant"},
		{400, "stream '{}' has label value too long: 'SECRET'", 1, 0, "shorten the values"},
		{400, "see `limits_config.allow_structured_metadata`", 1, 0, "set allow_structured_metadata"},
		{401, "no org id", 1, 0, "--loki.tenant-id"},
		{403, "SECRET", 1, 0, "check the credentials"},
		{404, "", 1, 0, "check that --loki.url"},
		{302, "", 1, 0, "login page"},
		{260, "", 1, 0, "blocked"},
	} {
		t.Run(fmt.Sprint(tc.status, tc.body), func(t *testing.T) {
			fake := lokitest.NewFake(t)
			var tries atomic.Int64
			fake.Answer(func(lokitest.Push) (int, string) {
				if tries.Add(1) == 1 {
					return tc.status, tc.body
				}
				return http.StatusNoContent, ""
			})
			sink := newSink(t, fake.URL)
			problem := fmt.Sprint(send(t, sink, three()...), sink.Stats().Err())
			assert.Contains(t, problem, cmp.Or(tc.problem, "<nil> <nil>"))
			assert.NotContains(t, problem, "SECRET")
			assert.Equal(t, tc.tries, tries.Load())
			assert.Equal(t, tc.delivered, sink.Stats().Delivered)
			if tc.delivered == 0 {
				require.NoError(t, sink.Flush(t.Context()))
				assert.Len(t, fake.Lines(), 3, "an answer that blames no entry drops none")
			}
		})
	}
}

func TestAFailedFlushKeepsItsEntries(t *testing.T) {
	fake := lokitest.NewFake(t)
	fake.Answer(func(lokitest.Push) (int, string) { return http.StatusBadGateway, "" })
	sink := newSink(t, fake.URL, func(c *loki.Config) { c.RetryFor = 20 * time.Millisecond })
	require.ErrorContains(t, send(t, sink, three()...), "502")
	fake.Answer(nil)
	require.NoError(t, sink.Flush(t.Context()))
	assert.Len(t, fake.Lines(), 3)
}

func TestAnUnreachableLokiGivesAnErrorWithNoSecret(t *testing.T) {
	sink := newSink(t, "http://user:SECRET@127.0.0.1:"+lokitest.FreePort(t)+"/?token=SECRET", func(c *loki.Config) { c.Client.BackoffConfig.MaxRetries = 3 })
	err := send(t, sink, noon)
	require.ErrorContains(t, err, "connection refused; check that Loki runs")
	assert.NotContains(t, err.Error(), "SECRET")
	assert.EqualValues(t, 2, sink.Stats().Retried)
}

func TestOldEntriesAreCountedAndNotSent(t *testing.T) {
	fake := lokitest.NewFake(t)
	sink := newSink(t, fake.URL, func(c *loki.Config) { c.MaxAge = 24 * time.Hour })
	require.NoError(t, send(t, sink, time.Now().Add(-25*time.Hour), time.Now().Add(-23*time.Hour)))
	assert.Len(t, fake.Lines(), 1)
	require.ErrorContains(t, sink.Stats().Err(), "1 entry did not reach Loki: older than --loki.max-age")
	assert.True(t, sink.Stats().Backfilled)
}

func TestURLsAndCredentials(t *testing.T) {
	fake := lokitest.NewFake(t)
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte("from-file\n"), 0o600))
	last := func(url string, adjust ...func(*loki.Config)) lokitest.Push {
		require.NoError(t, send(t, newSink(t, url, adjust...), noon))
		return fake.Stored()[len(fake.Stored())-1]
	}
	basic := func(p lokitest.Push) string {
		user, password, _ := (&http.Request{Header: p.Header}).BasicAuth()
		return user + ":" + password
	}
	for _, suffix := range []string{"", "/", "/loki/api/v1/push", "/loki/api/v1/push/"} {
		assert.Equal(t, "/loki/api/v1/push", last(fake.URL+suffix).Path)
	}
	assert.Equal(t, "/proxy/loki/api/v1/push", last(fake.URL+"/proxy").Path)
	assert.Equal(t, "team", last(fake.URL, func(c *loki.Config) { c.Client.TenantID = "team" }).Header.Get("X-Scope-OrgID"))
	assert.Equal(t, "u:p", basic(last(strings.Replace(fake.URL, "//", "//u:p@", 1))))
	assert.Equal(t, "u:from-file", basic(last(fake.URL, func(c *loki.Config) { c.Username, c.PasswordFile = "u", secret })))
	assert.Equal(t, "Bearer from-file", last(fake.URL, func(c *loki.Config) { c.BearerTokenFile = secret }).Header.Get("Authorization"))
	t.Setenv("QUOTALOG_LOKI_PASSWORD", "from-env")
	assert.Equal(t, "u:from-env", basic(last(fake.URL, func(c *loki.Config) { c.Username = "u" })))
	t.Setenv("QUOTALOG_LOKI_BEARER_TOKEN", "from-env")
	assert.Equal(t, "Bearer from-env", last(fake.URL).Header.Get("Authorization"))
}

func TestTLS(t *testing.T) {
	fake := lokitest.NewFake(t)
	server := httptest.NewUnstartedServer(fake)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	require.ErrorContains(t, send(t, newSink(t, server.URL), noon), "--loki.tls.ca-file")
	require.ErrorContains(t, send(t, newSink(t, strings.Replace(server.URL, "https", "http", 1)), noon), "use https://")

	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, send(t, newSink(t, server.URL, func(c *loki.Config) { c.Client.Client.TLSConfig.CAFile = ca }), noon))
	assert.Len(t, fake.Lines(), 1)
}

func TestBadSettings(t *testing.T) {
	for want, adjust := range map[string]func(*loki.Config){
		"must look like":         func(c *loki.Config) { c.URL = "user:SECRET@localhost" },
		"cannot set":             func(c *loki.Config) { _ = c.Client.ExternalLabels.Set("service_name=x") },
		"letters, digits and _":  func(c *loki.Config) { _ = c.Client.ExternalLabels.Set("a.b=x") },
		"tenant-id":              func(c *loki.Config) { c.Client.TenantID = "a\r\nX: SECRET" },
		"cannot be read":         func(c *loki.Config) { c.BearerTokenFile = "SECRET" },
		"needs loki.username":    func(c *loki.Config) { c.PasswordFile = "x" },
		"cannot be below 0":      func(c *loki.Config) { c.StreamRate = -1 },
		"must be from 1 to 1048": func(c *loki.Config) { c.Client.BatchSize = 5 << 20 },
	} {
		config := loki.NewConfig("http://127.0.0.1:1")
		adjust(&config)
		_, err := loki.New(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
