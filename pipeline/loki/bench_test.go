package loki_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/stages"
)

// BenchmarkEntry gives the cost of pushing an entry, beside that of only making its line.
func BenchmarkEntry(b *testing.B) {
	var records []slog.Record
	keep := pipeline.Func(func(_ context.Context, r slog.Record, _ slog.Handler) error {
		records = append(records, r.Clone())
		return nil
	})
	_, err := pipeline.Replay(b.Context(), pipeline.Chain(keep(pipeline.JSON(io.Discard)), stages.Default(stages.Options{})...), []string{incident}, pipeline.Options{})
	require.NoError(b, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	config := loki.NewConfig(server.URL)
	config.MaxAge, config.StreamRate = 0, 0
	sink, err := loki.New(config)
	require.NoError(b, err)

	for name, handler := range map[string]slog.Handler{"line": pipeline.JSON(io.Discard), "push": sink} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for n := range b.N {
				r := records[n%len(records)]
				r.Time = noon.Add(time.Duration(n) * time.Second)
				if err := handler.Handle(b.Context(), r); err != nil {
					b.Fatal(err)
				}
			}
			require.NoError(b, sink.Flush(b.Context()))
		})
	}
}
