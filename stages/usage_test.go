package stages_test

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/poolsim"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

func TestUsageAddsUpToTheRequests(t *testing.T) {
	w, s := watch(slog.LevelDebug), busyWeek
	s.Days, s.Load = 2, 2.5
	n := 0
	truth := w.play(t, s, func(*turn.Turn) bool {
		if n++; n%501 == 0 {
			w.restart(t)
		}
		return true
	})
	var requests, failed int64
	costs, seen := map[string]float64{}, map[string]bool{}
	for _, u := range w.usage {
		requests, failed = requests+u.Requests, failed+u.Failed
		costs[u.KeyID] += u.CostUSD
		id := fmt.Sprint(u.Time, u.Account, u.KeyID, u.Client, u.Model)
		require.False(t, seen[id], id)
		seen[id] = true
	}
	require.Positive(t, truth.Failed)
	assert.Equal(t, []int64{truth.Requests, truth.Failed}, []int64{requests, failed})
	assert.InDeltaMapValues(t, truth.CostByKey, costs, 1e-9)
}

func attemptOn(account, id, code string) turn.Turn {
	t := turn.Turn{Kind: turn.Completion, Account: account, RequestID: id, Usage: &turn.Usage{KeyID: "k"}}
	if code != "" {
		t.Kind, t.Failure = turn.Report, &turn.Failure{Code: code, Witness: turn.Outcome}
	}
	return t
}

func TestOnlyTheLastAttemptCanFail(t *testing.T) {
	w := watch(slog.LevelDebug)
	w.at(t, 0.5, attemptOn("a", "saved", "usage_limit_reached"))
	w.at(t, 0.6, attemptOn("a", "lost", "usage_limit_reached"))
	w.at(t, 0.7, attemptOn("b", "lost", "server_is_overloaded"))
	w.restart(t)
	w.at(t, 3.5, attemptOn("b", "saved", ""))
	w.at(t, 20.5, attemptOn("c", "open", "server_is_overloaded"))
	w.at(t, 20.6, turn.Turn{Kind: turn.End})

	var got []string
	for _, u := range w.usage {
		got = append(got, fmt.Sprintf("%s %s %d/%d", u.Time.Format("15:04"), u.Account, u.Failed, u.Requests))
	}
	assert.Equal(t, []string{"00:04 b 0/1", "00:11 b 1/1", "00:21 c 1/1"}, got)
}

func TestALateRequestCountsInAMinuteThatIsStillOpen(t *testing.T) {
	w := watch(slog.LevelDebug)
	w.at(t, 0.5, attemptOn("a", "1", ""))
	w.at(t, 1.5, turn.Turn{Kind: turn.Tick})
	w.at(t, 0.9, attemptOn("a", "2", ""))
	w.at(t, 5, turn.Turn{Kind: turn.Tick})
	require.Len(t, w.usage, 2)
	assert.Equal(t, poolsim.Start.Add(2*time.Minute), w.usage[1].Time)
}

func TestCallersAreCappedAndKeepOnlyValidNames(t *testing.T) {
	w := watch(slog.LevelDebug)
	for i := range 1000 {
		tn := attemptOn("a", "", "")
		tn.Model, tn.Usage = fmt.Sprint("m", i), &turn.Usage{KeyID: fmt.Sprint("k", i), KeyName: "CANARY@example.test", Client: fmt.Sprint("c", i)}
		w.at(t, 0.5, tn)
	}
	w.at(t, 1, turn.Turn{Kind: turn.End})
	require.Len(t, w.usage, field.MaxKeys+1)
	assert.Equal(t, pool.Caller{KeyID: "k0", Client: "c0", Model: "m0"}, w.usage[0].Caller)
	rest := w.usage[field.MaxKeys]
	assert.Equal(t, pool.Caller{KeyID: field.Overflow, Client: field.Overflow, Model: field.Overflow}, rest.Caller)
	assert.EqualValues(t, 1000-field.MaxKeys, rest.Requests)
}
