// Package viewtest makes the views that a tail would give, for tests of what serves them.
package viewtest

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

// Start is a time for records to have.
var Start = time.Unix(1_789_000_000, 0).UTC()

// View gives what is known at a time, after lines.
func View(t testing.TB, at time.Time, lines ...[]byte) daemon.View {
	t.Helper()
	var state stages.State
	counts := tally.New()
	chain := pipeline.Chain(slog.DiscardHandler, counts.Stages(stages.Options{State: &state})...)
	for _, line := range lines {
		r := slog.NewRecord(at, slog.LevelInfo, "", 0)
		r.AddAttrs(stages.Line(line))
		require.NoError(t, chain.Handle(t.Context(), r))
	}
	require.NoError(t, chain.Handle(t.Context(), stages.Tick(at)))
	return daemon.View{Ready: true, Snapshot: stages.Pool(&state), Tally: counts}
}

// Pool gives the view of accounts that each have a seat and two windows. Every fourth is blocked.
func Pool(t testing.TB, accounts int) daemon.View {
	t.Helper()
	var lines [][]byte
	hours, week := synth.Window{Used: 40, Minutes: 300, ResetAt: Start.Add(time.Hour)}, synth.Window{Used: 9, Minutes: 10080, ResetAt: Start.AddDate(0, 0, 3)}
	for i := range accounts {
		turn := synth.Turn{Account: fmt.Sprintf("%08x-0000-4000-8000-000000000000", i), Seat: fmt.Sprintf("%08d", i), RequestID: "r"}
		if lines = append(lines, turn.Reading(Start, hours, week)); i%4 == 0 {
			lines = append(lines, turn.Refusal(Start, hours))
		}
	}
	return View(t, Start, lines...)
}

// Get gives a handler's answer.
func Get(t testing.TB, handler http.Handler, path string) *httptest.ResponseRecorder {
	t.Helper()
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return answer
}

// Benchmark measures a handler's answer for a small, a large and a huge pool.
func Benchmark(b *testing.B, path string, serve func(view func() daemon.View) http.Handler) {
	b.Helper()
	for _, accounts := range []int{8, 500, 5000} {
		b.Run(fmt.Sprint(accounts), func(b *testing.B) {
			view := Pool(b, accounts)
			handler := serve(func() daemon.View { return view })
			b.ReportAllocs()
			for b.Loop() {
				require.Equal(b, http.StatusOK, Get(b, handler, path).Code)
			}
		})
	}
}
