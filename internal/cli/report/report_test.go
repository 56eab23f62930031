package report_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/cli/report"
	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/internal/testkit/poolsim"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/turn"
)

// prose gives the screen with its lines joined.
func prose(r *report.Report) string {
	return strings.Join(strings.Fields(r.Screen(screen.Style{}, false)), " ")
}

// edited lets edit change each turn, and send others before it.
func edited(t *testing.T, s poolsim.Scenario, edit func(tn *turn.Turn, send func(turn.Turn))) *report.Report {
	t.Helper()
	var state stages.State
	truth, err := s.Run(t.Context(), pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		edit(turn.Of(r), func(more turn.Turn) {
			more.Time = r.Time
			require.NoError(t, next.Handle(ctx, more.Record()))
		})
		return next.Handle(ctx, r)
	})(chain(&state)))
	require.NoError(t, err)
	return report.Build(&state, poolsim.Start, truth.End)
}

func TestACutIsNoOutsideUse(t *testing.T) {
	s := usual
	s.CutDay = 8.7
	got, truth := whole(t, s)
	cut := got.Accounts[1]
	require.Len(t, cut.SizeChanges, 2)
	for i, c := range cut.SizeChanges {
		assert.InDelta(t, poolsim.Start.Unix()+8.7*86400, c.At, 6*3600)
		assert.InEpsilon(t, truth.Accounts[1].SizeUSD[i], c.ToUSD, 0.1)
		assert.InEpsilon(t, truth.Accounts[1].SizeUSD[i]/0.6, c.FromUSD, 0.1)
	}
	assert.Less(t, *cut.OutsideShare, 0.05)
	assert.Empty(t, got.Accounts[0].SizeChanges)
	assert.Contains(t, prose(got), "On acct-001, the 5h window shrank from $1")
}

func TestOneFewerUndoesOneMore(t *testing.T) {
	s := usual
	_, without := simulate(t, s)
	s.Add = []string{"pro"}
	got, _ := whole(t, s)
	i := slices.IndexFunc(got.WhatIf, func(w report.WhatIf) bool { return w.Add == "pro" && w.Count == -1 })
	assert.InEpsilon(t, without.Failed, got.WhatIf[i].FailedRequests, 0.15)
	assert.InEpsilon(t, without.OutageSeconds, got.WhatIf[i].OutageSeconds, 0.15)
}

func TestALaterStartTellsOfTheRestFromASavedState(t *testing.T) {
	state, truth := simulate(t, usual)
	saved, err := json.Marshal(state)
	require.NoError(t, err)
	var restored stages.State
	require.NoError(t, json.Unmarshal(saved, &restored))
	chain(&restored)
	since := poolsim.Start.Add(9*day + 20*time.Minute)
	got := report.Build(&restored, since, truth.End)
	want, err := json.Marshal(report.Build(state, since, truth.End))
	require.NoError(t, err)
	gotJSON, err := json.Marshal(got)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(gotJSON))

	s := usual
	s.Days = 9
	_, before := simulate(t, s)
	assert.Equal(t, poolsim.Start.Add(9*day).Unix(), got.Start)
	assert.Equal(t, truth.Requests-before.Requests, *got.Requests)
	assert.Equal(t, truth.Failed-before.Failed, *got.FailedRequests)
	assert.InEpsilon(t, truth.OutageSeconds-before.OutageSeconds, got.OutageSeconds, 0.02)
	assert.Len(t, got.WhatIf, 6, "the model starts from the windows as they stood")
}

func TestQuotaThatIsLeftOver(t *testing.T) {
	got, _ := whole(t, poolsim.Scenario{Seed: 1, Days: 21, Plans: slices.Repeat([]string{"prolite"}, 3), Shape: poolsim.Steady, Load: 0.4})
	for _, a := range got.Accounts {
		assert.InDelta(t, 0.6, a.UnusedShare["7d"], 0.15)
		assert.Zero(t, a.BlockedSeconds)
	}
	assert.Contains(t, prose(got), "the pool was never empty. None of")
	assert.Contains(t, prose(got), "would have fitted with one prolite account fewer")
}

func TestItSaysWhatItCannotKnow(t *testing.T) {
	short := usual
	short.Days = 5
	t.Run("no store", func(t *testing.T) {
		s := short
		s.Archive = true
		got, truth := whole(t, s)
		assert.InEpsilon(t, truth.OutageSeconds, got.OutageSeconds, 0.02)
		assert.Nil(t, got.FailedRequests)
		assert.Nil(t, got.Accounts[0].OutsideShare)
		assert.Empty(t, got.Accounts[0].SizeUSD)
		assert.Empty(t, got.WhatIf)
		assert.Contains(t, prose(got), "Without codex-lb's store")
	})
	t.Run("too little use", func(t *testing.T) {
		got, _ := whole(t, poolsim.Scenario{Seed: 1, Days: 1, Plans: []string{"prolite"}, Shape: poolsim.Steady, Load: 0.1})
		assert.Empty(t, got.Accounts[0].SizeUSD)
		assert.Empty(t, got.WhatIf)
		assert.Contains(t, prose(got), "Too little evidence")
	})
	t.Run("no costs at all", func(t *testing.T) {
		s := short
		s.Unpriced = 1
		got, _ := whole(t, s)
		assert.Empty(t, got.Accounts[0].SizeUSD)
		assert.Len(t, got.WhatIf, 6, "turns serve in place of dollars")
		assert.Contains(t, prose(got), "had no cost")
	})
	t.Run("down", func(t *testing.T) {
		s := short
		s.DownDay = 2.5
		got, _ := whole(t, s)
		require.Len(t, got.Silences, 1)
		assert.InDelta(t, 3*3600, got.Silences[0].To-got.Silences[0].From, 600)
		assert.Contains(t, prose(got), "codex-lb recorded nothing for 3h")
	})
	t.Run("paused", func(t *testing.T) {
		got := edited(t, short, func(tn *turn.Turn, send func(turn.Turn)) {
			if tn.Kind == turn.Census {
				send(turn.Turn{Kind: turn.Membership, Account: "spare", Plan: "pro", Member: &turn.Member{Standing: turn.Paused}})
			}
		})
		assert.InDelta(t, 5*86400, got.Accounts[4].PausedSeconds, 60)
		assert.Contains(t, prose(got), "Paused for all or part of the time: 1 account")
		assert.Contains(t, prose(got), "no what-if for the plan pro")
	})
	t.Run("a pool that the model cannot explain", func(t *testing.T) {
		got := edited(t, poolsim.Scenario{Seed: 1, Days: 7, Plans: []string{"prolite"}, Shape: poolsim.Steady, Load: 0.7}, func(tn *turn.Turn, send func(turn.Turn)) {
			if tn.Usage != nil { // as the store has those of an account that was deleted
				send(turn.Turn{Kind: turn.Completion, Usage: new(*tn.Usage)})
			}
		})
		assert.Empty(t, got.WhatIf)
		assert.Contains(t, prose(got), "run on the pool as it was, the model fails")
	})
}

func TestAnotherLimitsReadingIsNoReset(t *testing.T) {
	s, n := usual, 0
	s.Plans, s.ResetDay = []string{"prolite", "prolite"}, 0
	want, _ := whole(t, s)
	got := edited(t, s, func(tn *turn.Turn, send func(turn.Turn)) {
		if len(tn.Readings) == 0 || tn.Readings[0].Unchanged || *tn.Readings[0].Primary.UsedPercent < 20 {
			return
		}
		if n++; n%20 == 0 {
			stray := tn.Readings[0]
			stray.Primary.UsedPercent, stray.Primary.ResetAt = new(3.0), new(*stray.Primary.ResetAt+9000)
			send(turn.Turn{Kind: turn.Report, Account: tn.Account, Readings: []turn.Reading{stray}})
		}
	})
	assert.Equal(t, want.Accounts[1].UnusedShare, got.Accounts[1].UnusedShare)
	assert.InEpsilon(t, want.Accounts[1].SizeUSD["7d"], got.Accounts[1].SizeUSD["7d"], 0.03)
	require.Len(t, got.WhatIf, 3)
	assert.InDelta(t, want.WhatIf[1].FailedRequests, got.WhatIf[1].FailedRequests, 0.05*float64(*want.FailedRequests))
}

func TestTheScreenFits80Columns(t *testing.T) {
	s := poolsim.Scenario{Seed: 1, Days: 1, Plans: slices.Repeat([]string{"plus", "team"}, 15), Shape: poolsim.Workdays, Load: 0.8, Outside: 5}
	n := 0
	got := edited(t, s, func(tn *turn.Turn, _ func(turn.Turn)) {
		if n++; tn.Member != nil {
			tn.Alias = strings.Repeat("名", 18) + tn.Account
		} else if u := tn.Usage; u != nil {
			u.KeyName, u.CostUSD, tn.Model = strings.Repeat("鍵", 21), u.CostUSD*1e4, strings.Repeat("m", 100+n%9)
			u.Client = "\x1b[2JCANARY"
		}
	})
	for _, all := range []bool{false, true} {
		text := got.Screen(screen.Style{}, all)
		for line := range strings.Lines(text) {
			assert.LessOrEqual(t, runewidth.StringWidth(line), 80, line)
		}
		assert.NotContains(t, text, "CANARY")
		assert.Equal(t, !all, strings.Contains(text, "and 20 more accounts"))
		assert.Equal(t, !all, strings.Contains(text, "(5 others)"))
	}
}
