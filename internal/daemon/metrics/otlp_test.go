package metrics

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/grafana/dskit/services"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/testkit/viewtest"
)

const grpcPath = "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export"

// export runs the metrics until their last export, with settings in which URL
// is a collector's that answers with status. It gives the requests by their path.
func export(t *testing.T, status int, settings string) (requests map[string]string, problems []error) {
	t.Helper()
	var mu sync.Mutex
	requests = map[string]string{}
	collector := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		requests[r.URL.Path] = string(body)
		w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
		switch w.WriteHeader(status); {
		case status != http.StatusOK:
			_, _ = io.WriteString(w, "CANARY")
		case r.URL.Path == grpcPath:
			_, _ = w.Write(make([]byte, 5)) // the frame of an empty message
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		}
	}))
	collector.Config.Protocols = new(http.Protocols)
	collector.Config.Protocols.SetHTTP1(true)
	collector.Config.Protocols.SetUnencryptedHTTP2(true)
	collector.Start()
	defer collector.Close()
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv("OTEL_"+name, strings.Replace(value, "URL", collector.URL, 1))
	}

	view := viewtest.Pool(t, 1)
	m, err := New(t.Context(), func() daemon.View { return view }, "test", func(err error) { problems = append(problems, err) })
	require.NoError(t, err)
	service := m.Service()
	require.NoError(t, services.StartAndAwaitRunning(t.Context(), service))
	// The last export has little time, which a busy machine could miss.
	_ = m.provider.ForceFlush(t.Context())
	require.NoError(t, services.StopAndAwaitTerminated(t.Context(), service))
	mu.Lock()
	defer mu.Unlock()
	return requests, problems
}

func TestOTLPWhenAskedFor(t *testing.T) {
	for settings, path := range map[string]string{
		"EXPORTER_OTLP_ENDPOINT=URL":                                    "/v1/metrics",
		"EXPORTER_OTLP_METRICS_ENDPOINT=URL/mine METRICS_EXPORTER=otlp": "/mine",
		"EXPORTER_OTLP_ENDPOINT=URL EXPORTER_OTLP_PROTOCOL=grpc":        grpcPath,
	} {
		t.Run(settings, func(t *testing.T) {
			requests, _ := export(t, http.StatusOK, settings+" SERVICE_NAME=renamed")
			for _, text := range []string{"codexlb.account.blocked", "codexlb.account_id", "00000000-0000-4000", "service.instance.id", "renamed"} {
				assert.Contains(t, requests[path], text)
			}
		})
	}
}

func TestNoOTLPUnlessAskedFor(t *testing.T) {
	exporter, err := otlpExporter(t.Context())
	require.NoError(t, err)
	require.Nil(t, exporter)
	for _, settings := range []string{
		"EXPORTER_OTLP_ENDPOINT=URL METRICS_EXPORTER=none", "EXPORTER_OTLP_ENDPOINT=URL SDK_DISABLED=true", "EXPORTER_OTLP_TRACES_ENDPOINT=URL",
	} {
		t.Run(settings, func(t *testing.T) {
			requests, problems := export(t, http.StatusOK, settings)
			assert.Empty(t, requests)
			assert.Empty(t, problems)
		})
	}
}

func TestFailedExportQuotesNothing(t *testing.T) {
	_, problems := export(t, http.StatusUnauthorized, "EXPORTER_OTLP_ENDPOINT=URL EXPORTER_OTLP_HEADERS=token=CANARY")
	require.NotEmpty(t, problems)
	for _, err := range problems {
		assert.NotContains(t, err.Error(), "CANARY")
	}
}

func TestUnknownProtocolIsRefused(t *testing.T) {
	t.Setenv("OTEL_METRICS_EXPORTER", "otlp")
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
	_, err := otlpExporter(t.Context())
	assert.ErrorContains(t, err, "use grpc or http/protobuf")
}
