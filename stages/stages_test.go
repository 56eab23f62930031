package stages_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/stagetest"
	"github.com/quotalog/quotalog/stages"
)

var noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)

func feed(t testing.TB, chain slog.Handler, lines ...[]byte) {
	t.Helper()
	for _, line := range lines {
		r := slog.NewRecord(noon.AddDate(1, 0, 0), slog.LevelInfo, "", 0)
		r.AddAttrs(stages.Line(line))
		require.NoError(t, chain.Handle(t.Context(), r))
	}
}

func decodeAll(t testing.TB, lines []byte) (entries []stagetest.Entry) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var e stagetest.Entry
		require.NoError(t, json.Unmarshal(line, &e))
		entries = append(entries, e)
	}
	return entries
}

func TestEveryStageIsASoundHandler(t *testing.T) {
	for _, stage := range stages.Default(stages.Options{}) {
		stagetest.Conform(t, stage)
	}
	stagetest.Conform(t, func(next slog.Handler) slog.Handler { return pipeline.Chain(next, stages.Default(stages.Options{})...) })
}

func TestFixturesGiveTheirGoldenEntries(t *testing.T) {
	streams, err := filepath.Glob("../fixtures/cases/*.jsonl")
	require.NoError(t, err)
	for _, stream := range append(streams, "../fixtures/incident.jsonl") {
		name := strings.TrimSuffix(filepath.Base(stream), ".jsonl")
		t.Run(name, func(t *testing.T) {
			stagetest.Golden(t, stream, "testdata/"+name+".golden", stages.Default(stages.Options{})...)
		})
	}
}

func TestGuardKeepsOnlyDeclaredFields(t *testing.T) {
	leak := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		r = r.Clone()
		r.Add("prompt", "CANARY", "codexlb.new", 1, "codexlb.error.code", "CANARY text", "codexlb.blocked", true, "codexlb.account_name", "a@b.example")
		return next.Handle(ctx, r)
	})
	var out bytes.Buffer
	var opts stages.Options
	chain := pipeline.Chain(pipeline.JSON(&out), stages.Select(opts), stages.Normalize(opts), stages.Classify(), stages.Describe(), leak, stages.Guard(opts))
	slog.New(chain).With("user", "CANARY").WithGroup("g").Info("CANARY", stages.Line(synth.Turn{}.Event(noon, `{"type":"error"}`)), "more", "CANARY")
	assert.JSONEq(t, `{"time":"2026-09-12T12:00:00Z","level":"ERROR","msg":"request failed",
		"codexlb.event":"error","codexlb.transport":"websocket","codexlb.error.class":"other"}`, out.String())
}

func TestWhatIsNoIdentifierIsLeftOutAndCounted(t *testing.T) {
	for _, bad := range []string{"CANARY prompt", "canary@example.com", "\x1b[2JCANARY", `CANARY"}`, "sk-CANARY", "Bearer:sk-CANARY", "eyJCANARY.x.y", strings.Repeat("CANARY", 99)} {
		var out bytes.Buffer
		var skips []pipeline.Skip
		chain := pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{OnSkip: func(s pipeline.Skip) { skips = append(skips, s) }})...)
		quoted, err := json.Marshal(bad)
		require.NoError(t, err)
		turn := synth.Turn{Account: bad, Seat: bad, RequestID: bad}
		feed(t, chain, turn.Event(noon, strings.ReplaceAll(`{"type":"error","error":{"code":$,"type":$,"plan_type":$,$:1},
			"headers":{"X-Codex-Active-Limit":$,"X-Codex-A-Limit-Name":$}}`, "$", string(quoted))))
		assert.NotContains(t, strings.ToLower(out.String()), "canary", bad)
		assert.Contains(t, out.String(), `"codexlb.event":"error"`)
		assert.Len(t, skips, 1)
	}
}

func TestALineNeverPrintsItself(t *testing.T) {
	var out bytes.Buffer
	slog.New(slog.NewMultiHandler(pipeline.JSON(&out), slog.NewTextHandler(&out, nil))).Info("no chain", stages.Line([]byte("CANARY")))
	assert.Equal(t, 2, strings.Count(out.String(), "(private)"))
}

func TestAnSSEBlockAtInfoReachesASinkAtWarn(t *testing.T) {
	var out bytes.Buffer
	sink := slog.NewJSONHandler(&out, &slog.HandlerOptions{Level: slog.LevelWarn})
	logger := slog.New(pipeline.Chain(sink, stages.Default(stages.Options{})...)).With("codexlb.account_id", "a")
	logger.Info("not wanted")
	logger.Info("frame", stages.Line([]byte(": ping\nevent: error\ndata: {\"type\":\"error\",\"error\":{\"code\":\"quota_exceeded\"}}\n\n")))
	assert.Equal(t, "a:quota a:blocked", failures(t, out.Bytes()))
	assert.NotContains(t, out.String(), "not wanted")
}

func TestASinksErrorTravelsBack(t *testing.T) {
	full := errors.New("full")
	failing := pipeline.Func(func(context.Context, slog.Record, slog.Handler) error { return full })
	_, err := pipeline.Replay(t.Context(), pipeline.Chain(failing(pipeline.JSON(nil)), stages.Default(stages.Options{})...),
		[]string{"../fixtures/incident.jsonl"}, pipeline.Options{})
	assert.ErrorIs(t, err, full)
}

func TestTheChainIsSafeForConcurrentUse(t *testing.T) {
	var out bytes.Buffer
	logger := slog.New(pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{})...))
	var wg sync.WaitGroup
	for _, account := range []string{"a", "b", "c", "d"} {
		wg.Go(func() {
			for range 100 {
				logger.With("worker", account).Info("frame", stages.Line(synth.Turn{Account: account}.Overload(noon)))
			}
		})
	}
	wg.Wait()
	assert.Len(t, decodeAll(t, out.Bytes()), 400)
}
