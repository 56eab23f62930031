package tally

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

func count(t *testing.T, tally Tally, tn *turn.Turn) {
	t.Helper()
	require.NoError(t, tally.count(t.Context(), tn.Record(), slog.DiscardHandler))
}

func overload(account string) *turn.Turn {
	return &turn.Turn{Account: account, Failure: &turn.Failure{Class: turn.Overload}, Drift: []turn.Finding{{Kind: turn.NewField}}}
}

func TestRefusalKeepsTheLastWindowsThatWereTold(t *testing.T) {
	tally, failure := New(), &turn.Failure{Class: turn.Quota, Family: "codex"}
	count(t, tally, &turn.Turn{Time: time.Unix(100, 0), Account: "a", Seat: "s", Failure: failure, Readings: []turn.Reading{
		{Family: "codex", Primary: turn.Slot{Window: "5h", UsedPercent: new(100.0), ResetAt: new(int64(160))}},
		{Family: "other", Primary: turn.Slot{Window: "7d"}},
	}})
	count(t, tally, &turn.Turn{Account: "a", Seat: "s", Failure: failure})
	assert.Equal(t, map[Key]Refusals{{"a", "s", "codex"}: {2, []Window{{"5h", new(100.0), new(int64(60))}}}}, tally.Refusals)
	assert.Empty(t, tally.Errors)
}

func TestTablesAreBounded(t *testing.T) {
	tally := New()
	for i := range maxKeys + 3 {
		count(t, tally, overload(fmt.Sprint(i)))
	}
	count(t, tally, overload("0"))
	assert.Len(t, tally.Errors, maxKeys+1)
	assert.EqualValues(t, 2, tally.Errors[Key{"0", "", "overload"}])
	assert.EqualValues(t, 3, tally.Errors[Key{field.Overflow, field.Overflow, field.Overflow}])
}

func TestRaiseKeepsTheHigherOfEachCount(t *testing.T) {
	one := New()
	count(t, one, overload("a"))
	other := one.Clone()
	count(t, one, overload("a"))
	count(t, other, overload("b"))
	count(t, other, overload("b"))
	other.Skips[skip.BadJSON]++

	one.Raise(other)
	assert.Equal(t, map[Key]int64{{"a", "", "overload"}: 2, {"b", "", "overload"}: 2}, one.Errors)
	assert.EqualValues(t, 3, one.Drift[turn.NewField])
	assert.Equal(t, skip.Counts{skip.BadJSON: 1}, one.Skips)
}

func TestARequestFailsOnlyAsALoss(t *testing.T) {
	tally, caller := New(), pool.Caller{KeyID: "k", Model: "m"}
	count(t, tally, &turn.Turn{Model: "m", Usage: &turn.Usage{KeyID: "k", Failed: turn.Quota}})
	count(t, tally, &turn.Turn{Model: "m", Usage: &turn.Usage{KeyID: "k", CostUSD: 2, OutputTokens: 5}})
	for _, class := range []turn.Class{turn.NoAccount, turn.Overload} {
		loss := pool.Loss{Class: class, Route: pool.Route{Caller: caller}}
		require.NoError(t, tally.count(t.Context(), loss.Record(), slog.DiscardHandler))
	}
	assert.Equal(t, pool.Counts{Requests: 3, Failed: 2, OutputTokens: 5, CostUSD: 2}, tally.Usage[caller].Counts)
	assert.EqualValues(t, 1, tally.Unserved())

	for i := range maxCallers + 9 {
		count(t, tally, &turn.Turn{Model: fmt.Sprint(i), Usage: &turn.Usage{}})
	}
	assert.Len(t, tally.Usage, maxCallers+1)
}
