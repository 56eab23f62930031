package consumer

// These programs follow docs/stages.md as it was at the first release. Never adapt them.

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/stagetest"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/turn"
)

func team(name string) pipeline.Stage {
	return pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		r = r.Clone()
		r.Add("team", name)
		return next.Handle(ctx, r)
	})
}

func TestTeam(t *testing.T) {
	var out bytes.Buffer
	chain := pipeline.Chain(pipeline.JSON(&out), append(stages.Default(stages.Options{}), team("a"))...)
	totals, err := pipeline.Replay(t.Context(), chain, []string{"fixtures/incident.jsonl"}, pipeline.Options{})
	require.NoError(t, err)
	require.EqualValues(t, 21, totals.Lines)
	require.Equal(t, bytes.Count(out.Bytes(), []byte("\n")), bytes.Count(out.Bytes(), []byte(`"team":"a"`)))

	golden := filepath.Join(t.TempDir(), "incident.golden")
	for _, update := range []string{"1", ""} {
		t.Setenv("UPDATE_GOLDEN", update)
		stagetest.Golden(t, "fixtures/incident.jsonl", golden, append(stages.Default(stages.Options{}), team("a"))...)
	}
	stagetest.Conform(t, func(next slog.Handler) slog.Handler { return next })
}

func TestAChangeBeforeTrackAffectsTheState(t *testing.T) {
	rename := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		if t := turn.Of(r); t != nil && t.Account != "" {
			t.Account, t.Seat = "one", ""
		}
		return next.Handle(ctx, r)
	})
	var o stages.Options
	entries := stagetest.Run(t, "fixtures/incident.jsonl", stages.Select(o), stages.Normalize(o), rename,
		stages.Reduce(o), stages.Classify(), stages.Dedupe(o), stages.Track(o), stages.Describe(), stages.Guard(o))
	states := 0
	for _, e := range entries {
		if e["codexlb.event"] == "state" {
			require.Equal(t, "one", e["codexlb.account_id"])
			states++
		}
	}
	require.NotZero(t, states)
}

func TestInFrontOfALoggerWithASavedState(t *testing.T) {
	var file struct {
		State struct{ Stages json.RawMessage }
	}
	sample, err := os.ReadFile("fixtures/state/v1/state.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(sample, &file))
	var state stages.State
	require.NoError(t, json.Unmarshal(file.State.Stages, &state))

	var out bytes.Buffer
	chain := pipeline.Chain(slog.NewTextHandler(&out, nil), stages.Default(stages.Options{State: &state})...)
	require.NoError(t, chain.Handle(t.Context(), stages.Tick(time.Date(2026, 9, 20, 0, 0, 0, 0, time.UTC))))
	require.Regexp(t, `codexlb.event=unblocked codexlb.account_id=refused `, out.String())
	logger := slog.New(chain)
	logger.Info("listening", "port", 8080)
	logger.Info("frame", stages.Line([]byte(`{"type":"error","error":{"code":"quota_exceeded"}}`)), "codexlb.account_id", "mine")
	require.Contains(t, out.String(), "msg=listening port=8080")
	require.Contains(t, out.String(), "codexlb.event=blocked codexlb.account_id=mine ")
}
