package stages_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/stagetest"
	"github.com/quotalog/quotalog/stages"
)

// randomStream gives every kind of record, on few accounts, and some a little late.
func randomStream(seed uint64) (lines [][]byte) {
	rng := rand.New(rand.NewPCG(seed, 0))
	pick := func(of ...string) string { return of[rng.IntN(len(of))] }
	now := noon
	for range 150 {
		now = now.Add(time.Duration(rng.ExpFloat64()*40e6) * time.Microsecond)
		at := now.Add(-time.Duration(rng.IntN(10)/9*rng.IntN(20)) * time.Second)
		account, request := pick("a", "b"), pick("1", "2", "3", "")
		t := synth.Turn{Account: account, Seat: map[string]string{"a": "s", "b": pick("s", "t")}[account], RequestID: request}
		window := synth.Window{Used: float64(min(rng.IntN(120), 100)), Minutes: []int{300, 10080, 15}[rng.IntN(3)], ResetAt: at.Add(time.Duration(rng.IntN(900)-30) * time.Second)}
		lines = append(lines, [][]byte{
			t.Request(at, pick("m", "gpt-reserve"), ""), t.Request(at, "m", ""), t.Delta(at, ""), t.Completion(at),
			t.Reading(at, window, synth.Window{}), t.Refusal(at, window),
			t.Event(at, `{"type":"error","error":{"code":"`+pick("insufficient_quota", "token_invalidated", "slow_down", "usage_limit_reached")+`"}}`),
			t.Event(at, fmt.Sprintf(`{"type":"codex.rate_limits","rate_limits":{"allowed":false,"primary":{"used_percent":100,"reset_after_seconds":%d}},`+
				`"credits":{"unlimited":%s}}`, rng.IntN(600), pick("true", "false", "false"))),
			fmt.Appendf(nil, "%s INFO: app.x Failover decision request_id=%s account_id=%s failure_class=rate_limit", at.Format(time.RFC3339), request, account),
		}[rng.IntN(9)])
	}
	return lines
}

func track(t *testing.T, state *stages.State, lines ...[]byte) []byte {
	t.Helper()
	var out bytes.Buffer
	feed(t, pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{State: state, Accounts: []stages.Account{{ID: "c"}}})...), lines...)
	return out.Bytes()
}

func TestSavingAndRestoringAtAnyRecordChangesNoOutput(t *testing.T) {
	for seed := range uint64(6) {
		lines := randomStream(seed)
		var got []byte
		saved := []byte("{}")
		for _, line := range lines {
			var state stages.State
			err := json.Unmarshal(saved, &state)
			require.NoError(t, err)
			got = append(got, track(t, &state, line)...)
			saved, err = json.Marshal(&state)
			require.NoError(t, err)
		}
		require.Equal(t, string(track(t, nil, lines...)), string(got), "seed %d", seed)
	}
}

func blocksOf(t *testing.T, out []byte) []stagetest.Entry {
	t.Helper()
	return slices.DeleteFunc(decodeAll(t, out), func(e stagetest.Entry) bool {
		return e["codexlb.event"] != "blocked" && e["codexlb.event"] != "unblocked"
	})
}

func limitOf(e stagetest.Entry) string {
	return fmt.Sprint(e["codexlb.account_id"], "/", e["codexlb.seat"], "/", e["codexlb.limit.family"])
}

func TestStartsAndEndsOfBlocksPairUpBySince(t *testing.T) {
	ends := map[any]int{}
	for seed := range uint64(30) {
		open := map[string]stagetest.Entry{}
		// Accounts get their seats first: a series that gains its seat midway changes its name.
		seated := [][]byte{synth.Turn{Account: "a", Seat: "s"}.Request(noon, "m", ""), synth.Turn{Account: "b", Seat: "s"}.Request(noon, "m", "")}
		for _, e := range decodeAll(t, track(t, nil, slices.Concat(seated, randomStream(seed))...)) {
			start, blocked := open[limitOf(e)]
			switch e["codexlb.event"] {
			case "blocked":
				if blocked {
					require.Equal(t, start["codexlb.block.since"], e["codexlb.block.since"], "seed %d", seed)
					require.NotEqual(t, start["codexlb.block.reason"], e["codexlb.block.reason"], "seed %d", seed)
				}
				open[limitOf(e)] = e
			case "unblocked":
				require.Equal(t, start["codexlb.block.since"], e["codexlb.block.since"], "seed %d", seed)
				require.GreaterOrEqual(t, e["codexlb.block.duration_seconds"], 0.0, "seed %d", seed)
				ends[e["codexlb.block.end"]]++
				delete(open, limitOf(e))
			case "state":
				require.Equal(t, start["codexlb.block.since"], e["codexlb.block.since"], "seed %d", seed)
			}
		}
	}
	assert.Len(t, ends, 3, "the streams reach every way of ending: %v", ends)
}

func TestARepeatedRecordOpensNoSecondBlock(t *testing.T) {
	starts := func(lines [][]byte) (found []string) {
		for _, e := range blocksOf(t, track(t, nil, lines...)) {
			found = append(found, fmt.Sprint(e["codexlb.event"], limitOf(e), e["codexlb.block.since"]))
		}
		return found
	}
	for seed := range uint64(12) {
		lines := randomStream(seed)
		var doubled [][]byte
		for _, line := range lines {
			doubled = append(doubled, line, line)
		}
		require.Equal(t, starts(lines), starts(doubled), "seed %d", seed)
	}
	// The same holds when a whole archive comes again.
	var truth synth.Truth
	var lines [][]byte
	for _, line := range (synth.Traffic{Seed: 5, Accounts: 4, Responses: 400, Start: noon, Span: 20 * time.Hour, Burn: 6}).Lines(&truth) {
		lines = append(lines, line)
	}
	require.NotEmpty(t, truth.Episodes)
	assert.Equal(t, starts(lines), starts(slices.Concat(lines, lines)))
}

func TestBlocksEqualTheEpisodesOfASyntheticArchive(t *testing.T) {
	folder := t.TempDir()
	truth, err := synth.Traffic{Seed: 2, Accounts: 9, Responses: 2500, Start: noon, Span: 72 * time.Hour, Burn: 7, Deltas: 1}.Write(folder)
	require.NoError(t, err)
	var want, got []string
	for _, e := range truth.Episodes {
		want = append(want, fmt.Sprint(e.Account, e.Window, float64(e.From.Unix()), float64(e.Until.Unix())))
	}
	counts := map[any]int{}
	for _, e := range stagetest.Run(t, folder, stages.Default(stages.Options{})...) {
		if e["codexlb.quota.source"] != "headers" {
			counts[e["codexlb.event"]]++
		}
		if e["codexlb.event"] == "blocked" {
			got = append(got, fmt.Sprint(e["codexlb.account_id"], e["codexlb.block.window"], e["codexlb.block.since"], e["codexlb.block.until"]))
		}
	}
	require.Greater(t, len(want), 20)
	assert.Equal(t, want, got)
	assert.Equal(t, []int{truth.Readings, truth.Refusals, truth.Errors}, []int{counts["quota"], counts["refusal"], counts["error"]})
}
