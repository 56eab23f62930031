// Package stagetest tests stages on recorded streams.
//
//	func TestMyStage(t *testing.T) {
//		chain := append(stages.Default(stages.Options{}), myStage())
//		stagetest.Golden(t, "testdata/incident.jsonl", "testdata/incident.golden", chain...)
//		stagetest.Conform(t, myStage())
//	}
//
// Run the tests with UPDATE_GOLDEN=1 to write the golden files, and read them
// before you commit them.
package stagetest

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/slogtest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/pipeline"
)

// Entry is a record that left the chain, as its JSON decodes: numbers are float64.
type Entry map[string]any

// Run replays a file or folder through stages and gives all that leaves them,
// heartbeats included. A line that cannot be read fails the test.
func Run(t testing.TB, stream string, stages ...pipeline.Stage) []Entry {
	t.Helper()
	var entries []Entry
	for line := range bytes.Lines(replay(t, stream, slog.LevelDebug, stages)) {
		entries = append(entries, decode(t, line))
	}
	return entries
}

// Golden replays a file or folder through stages, and compares what leaves
// them with a file of JSON lines. It leaves out heartbeats, which would swamp
// the file; use [Run] for those.
func Golden(t testing.TB, stream, golden string, stages ...pipeline.Stage) {
	t.Helper()
	got := replay(t, stream, slog.LevelInfo, stages)
	if os.Getenv("UPDATE_GOLDEN") != "" {
		require.NoError(t, os.MkdirAll(filepath.Dir(golden), 0o750))
		require.NoError(t, os.WriteFile(golden, got, 0o600))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err, "run with UPDATE_GOLDEN=1 to write the golden file")
	// Git may have checked the file out with CRLF.
	want = bytes.ReplaceAll(want, []byte("\r\n"), []byte("\n"))
	assert.Equal(t, string(want), string(got), "%s differs; if that is right, run with UPDATE_GOLDEN=1", golden)
}

// Conform checks with [testing/slogtest] that a stage is a sound handler, which
// passes a program's own records through.
func Conform(t *testing.T, stage pipeline.Stage) {
	t.Helper()
	var out bytes.Buffer
	slogtest.Run(t, func(*testing.T) slog.Handler {
		out.Reset()
		return stage(pipeline.JSON(&out))
	}, func(t *testing.T) map[string]any {
		t.Helper()
		return decode(t, out.Bytes())
	})
}

func decode(t testing.TB, line []byte) (e Entry) {
	t.Helper()
	require.NoError(t, json.Unmarshal(line, &e))
	return e
}

func replay(t testing.TB, stream string, level slog.Level, stages []pipeline.Stage) []byte {
	t.Helper()
	var out bytes.Buffer
	sink := slog.NewJSONHandler(&out, &slog.HandlerOptions{Level: level})
	_, err := pipeline.Replay(t.Context(), stopClock(pipeline.Chain(sink, stages...)), []string{stream}, pipeline.Options{
		OnSkip: func(s pipeline.Skip) { t.Errorf("%s", s) },
	})
	require.NoError(t, err)
	return out.Bytes()
}

// stopClock gives bare events a fixed time, so that golden files stay the same.
var stopClock = pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
	if frame.Of(r).Time.IsZero() {
		r.Time = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return next.Handle(ctx, r)
})
