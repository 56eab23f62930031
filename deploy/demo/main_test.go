package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
)

const incident = "../../fixtures/incident.jsonl"

func entries(t *testing.T, path string) (all []map[string]any) {
	t.Helper()
	var out bytes.Buffer
	chain := pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{})...)
	_, err := pipeline.Replay(t.Context(), chain, []string{path}, pipeline.Options{})
	require.NoError(t, err)
	for line := range bytes.Lines(out.Bytes()) {
		var entry map[string]any
		require.NoError(t, json.Unmarshal(line, &entry))
		all = append(all, entry)
	}
	return all
}

func TestTheCopyTellsTheSameStoryLater(t *testing.T) {
	// Whole days keep the heartbeats on the same minutes.
	const later = 100 * 24 * time.Hour
	folder := filepath.Join(t.TempDir(), "archive")
	end := time.Date(2026, 9, 12, 8, 22, 4, 0, time.UTC).Add(later)
	require.NoError(t, run(incident, filepath.Join(folder, "incident.jsonl"), end))

	want := entries(t, incident)
	require.NotEmpty(t, want)
	for _, entry := range want {
		at, err := time.Parse(time.RFC3339, entry["time"].(string))
		require.NoError(t, err)
		entry["time"] = at.Add(later).Format(time.RFC3339Nano)
		for key, value := range entry {
			if kind, _ := field.TypeOf(key); kind == field.Instant {
				entry[key] = value.(float64) + later.Seconds()
			}
		}
	}
	assert.Equal(t, want, entries(t, folder))
}

func TestARestartKeepsTheFirstCopy(t *testing.T) {
	to := filepath.Join(t.TempDir(), "incident.jsonl")
	require.NoError(t, os.WriteFile(to, []byte("first"), 0o600))
	require.NoError(t, run(incident, to, time.Now()))
	got, err := os.ReadFile(to)
	require.NoError(t, err)
	assert.Equal(t, "first", string(got))
}

func TestOtherInputIsRefused(t *testing.T) {
	for _, input := range []string{"", `{"timestamp":"yesterday"}` + "\n" + `{"timestamp":"2026-09-12T08:22:04Z"}`} {
		_, err := shift([]byte(input), time.Now())
		assert.Error(t, err, input)
	}
}
