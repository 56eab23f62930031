package stages_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/stagetest"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/turn"
)

// reducer gives the stages up to Classify, and keeps the last report that leaves them.
func reducer(last **turn.Turn) []pipeline.Stage {
	var opts stages.Options
	return []pipeline.Stage{
		stages.Select(opts), stages.Normalize(opts), stages.Reduce(opts), stages.Classify(),
		pipeline.Func(func(_ context.Context, r slog.Record, _ slog.Handler) error {
			if t := turn.Of(r); t.Kind == turn.Report {
				*last = t
			}
			return nil
		}),
	}
}

func TestReduceTheCaptured429(t *testing.T) {
	const stream = "../fixtures/cases/captured-429.jsonl"
	var got *turn.Turn
	stagetest.Run(t, stream, reducer(&got)...)

	window := func(kind string, used float64, minutes, after, at int64) turn.Slot {
		return turn.Slot{Window: kind, UsedPercent: &used, Minutes: &minutes, ResetAfterSeconds: &after, ResetAt: &at}
	}
	// Its reset time is "", which is omitted; the "0"s beside it are kept.
	placeholder := turn.Slot{UsedPercent: new(0.0), Minutes: new(int64(0)), ResetAfterSeconds: new(int64(0)), ResetAt: nil}
	input, err := filepath.Abs(stream)
	require.NoError(t, err)
	refused := time.Date(2026, 9, 12, 7, 55, 4, 0, time.UTC)
	assert.Equal(t, &turn.Turn{
		Kind: turn.Report, Time: refused, Started: refused.Add(-time.Second), Input: input, File: stream, Line: 2,
		Account: "aaaaaaaa-0000-4000-8000-000000000001", Seat: "11111111", Plan: "prolite", RequestID: "ws_1", Transport: "websocket", Model: "gpt-5.5",
		Failure: &turn.Failure{
			Type: "usage_limit_reached", Status: 429, Class: turn.Quota, ActiveLimit: "premium",
			ResetsAt: new(int64(1789602129)), ResetsInSeconds: new(int64(402425)),
		},
		Credits: turn.Credits{Has: new(false), Unlimited: new(false), Balance: new(0.0)},
		Readings: []turn.Reading{
			{
				Family: "codex", ID: "premium", Main: true, FromHeaders: true, PrimaryOverSecondary: new(0.0),
				Primary: window("7d", 100, 10080, 402425, 1789602129), Secondary: placeholder,
			},
			{
				Family: "gpt-5.3-codex-spark", ID: "codex_bengalfox", Name: "GPT-5.3-Codex-Spark", FromHeaders: true, PrimaryOverSecondary: new(0.0),
				Primary: window("5h", 0, 300, 18000, 1789217704), Secondary: window("7d", 0, 10080, 604800, 1789804504),
			},
			{
				Family: "gpt-reserve", ID: "base_model_inference", Name: "gpt-reserve", FromHeaders: true, PrimaryOverSecondary: new(0.0),
				Primary: window("7d", 0, 10080, 604800, 1789804504), Secondary: placeholder,
			},
		},
	}, got)
}

func TestHeaderValuesAreParsedStrictly(t *testing.T) {
	var got *turn.Turn
	chain := pipeline.Chain(slog.DiscardHandler, reducer(&got)...)
	credits := func(flag, balance string) turn.Credits {
		feed(t, chain, synth.Turn{}.Event(noon, fmt.Sprintf(
			`{"type":"error","headers":{"X-Codex-Credits-Has-Credits":%s,"X-Codex-Credits-Balance":%s}}`, flag, balance)))
		return got.Credits
	}
	assert.Equal(t, turn.Credits{Has: new(true), Balance: new(12.5)}, credits(`"tRUE"`, `"12.50"`))
	assert.Equal(t, turn.Credits{Has: new(false), Balance: new(0.0)}, credits(`false`, `0`))
	for _, flag := range []string{`""`, `"1"`, `"yes"`, `"t"`, `null`, `1`} {
		assert.Nil(t, credits(flag, "1").Has, flag)
	}
	for _, balance := range []string{`""`, `"NaN"`, `NaN`, `"Infinity"`, `"1e999"`, `"0x10"`, `"1,5"`, `null`, `true`, `[1]`} {
		assert.Nil(t, credits("true", balance).Balance, balance)
	}
}

func TestTheModelIsTheRequestsElseTheRoutingHints(t *testing.T) {
	var got *turn.Turn
	chain := pipeline.Chain(slog.DiscardHandler, reducer(&got)...)
	a := synth.Turn{Account: "a", RequestID: "r", Padding: `"X-Codex-Routing-Hint":"model=hinted",`}
	b := a
	b.Account = "b"
	feed(t, chain, a.Request(noon, "asked", ""), a.Overload(noon))
	assert.Equal(t, "asked", got.Model)
	feed(t, chain, b.Overload(noon))
	assert.Equal(t, "hinted", got.Model, "a request id is one account's")
}

func TestRememberedRequestsExpire(t *testing.T) {
	var state stages.State
	chain := pipeline.Chain(slog.DiscardHandler, stages.Default(stages.Options{State: &state})...)
	for i := range 5000 {
		feed(t, chain, synth.Turn{Account: "a", RequestID: fmt.Sprint(i)}.Request(noon.Add(time.Duration(i)*time.Minute), "m", ""))
	}
	saved, err := json.Marshal(state)
	require.NoError(t, err)
	assert.InDelta(t, 140, bytes.Count(saved, []byte(`"expires"`)), 25, "two hours' worth, and a few that wait for the next sweep")
}

// FuzzEventsAndLogLines covers the decoders of events, headers and log
// messages: whatever they are given, the guard has nothing to remove.
func FuzzEventsAndLogLines(f *testing.F) {
	for _, seed := range []string{
		`{"type":"codex.rate_limits","limit_name":"n","rate_limits":{"allowed":false,"primary":{"used_percent":100,"window_minutes":15,"reset_after_seconds":9}},` +
			`"additional_rate_limits":[{"limit_name":"x","rate_limit":{"secondary":null}}],"credits":{"balance":"1"}}`,
		`{"type":"error","status":429,"error":{"type":"usage_limit_reached","resets_in_seconds":5,"limit_window_minutes":7},` +
			`"headers":{"X-Codex-Active-Limit":"a_b","X-A-B-Limit-Name":"N","X-Codex-Primary-Reset-At":"1789214500","X-Q-Secondary-Used-Percent":"3"}}`,
		"Failover decision request_id=r transport=websocket account_id=a_0123abcd failure_class=rate_limit",
		"Marking account unavailable due to client error account_id=a account_status=deactivated status=401 message=x",
		`proxy_error_response request_id=r status=429 code="usage_limit_reached" message="Rate limit exceeded. Try again in 3s"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var out bytes.Buffer
		chain := pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{OnSkip: func(s pipeline.Skip) {
			require.NotEqual(t, "undeclared_field", string(s.Reason))
		}})...)
		feed(t, chain, synth.Turn{Account: "a"}.Event(noon, text), []byte("2026-09-12T12:00:00Z INFO: app.x "+text))
		require.NoError(t, chain.Handle(t.Context(), stages.Tick(noon.Add(61*time.Second))))
		for _, e := range decodeAll(t, out.Bytes()) {
			require.Contains(t, e, "codexlb.event")
		}
	})
}
