package store

import (
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

func TestIntact(t *testing.T) {
	t.Parallel()
	onBoth(t, map[string]func(*storetest.Store, *rig){"equals a cold run": testEqualsCold, "old rows": testOldRows})
}

// Whatever is done to the store, a state that is called intact goes on to what a cold run gives.
func testEqualsCold(s *storetest.Store, g *rig) {
	t := g.t
	random := rand.New(rand.NewPCG(1, 2))
	pool, now := []storetest.Account{a, b}, 100.0
	s.Add(a, b)
	anyone := func() storetest.Account { return pool[random.IntN(len(pool))] }
	appendRows := func() {
		reading := poll(anyone(), now, float64(random.IntN(3)))
		reading.Spark = random.IntN(3) == 0
		s.Add(reading, served(anyone(), now+1))
	}
	edits := []func(){
		func() { s.Add(served(anyone(), now-50)) },
		func() { s.SetStatus(anyone(), "paused", time.Time{}, time.Time{}) },
		func() { s.SetStatus(anyone(), "rate_limited", at(now+30), at(now)) },
		func() { s.SetStatus(anyone(), "active", time.Time{}, time.Time{}) },
		func() {
			s.Exec(`delete from usage_history where id > (select max(id) - 2 from usage_history)`)
			appendRows()
		},
		func() { s.Exec(`update request_logs set account_id = ? where id % 3 = 0`, anyone().Handle) },
		func() { s.Exec(`update usage_history set used_percent = used_percent + 1 where id % 5 = 0`) },
		func() { s.Exec(`delete from additional_usage_history where account_id = ?`, anyone().Handle) },
		func() {
			again := storetest.NewAccount(rune(pool[1].ID[0]), at(now))
			s.Delete(pool[1])
			s.Add(again)
		},
	}

	cached, resumed := new(state.State), 0
	var behind []*turn.Turn
	steps := 60
	if s.Server != nil {
		steps = 12 // each takes five connections
	}
	for range steps {
		now += 20
		if n := random.IntN(2 * len(edits)); n < len(edits) {
			edits[n]()
		} else {
			appendRows()
		}
		if g.Intact(t.Context(), source.Run{State: cached}) {
			resumed++
		} else {
			cached, behind = new(state.State), nil
		}
		// The cache stays a little behind, and the rest is read each time.
		behind = append(behind, g.readAll(source.Run{State: cached, Until: at(now - float64(random.IntN(30)))})...)
		cached = copyOf(t, cached)
		rest := g.readAll(source.Run{State: copyOf(t, cached)})
		require.Equal(t, g.readAll(source.Run{}), append(behind[:len(behind):len(behind)], rest...))
	}
	assert.Greater(t, resumed, steps/4)
}

// What codex-lb does to rows that lie too far back to be compared one by one.
func testOldRows(s *storetest.Store, g *rig) {
	t := g.t
	rows := []storetest.Row{a, b, c}
	for i := range 2 * overlap {
		spark := poll([]storetest.Account{a, b, c}[min(i, 2)], float64(i), 1)
		spark.Spark = true
		rows = append(rows, poll(c, float64(i), 1), spark, served(spark.Account, float64(i)))
	}
	s.Add(rows...)
	edits := map[string]func(){
		"retention": func() { s.Exec(`delete from request_logs where requested_at < ?`, at(1)) },
		"a dropped window": func() {
			s.Exec(`delete from additional_usage_history where account_id = ? and "window" = 'secondary'`, b.Handle)
		},
		"a deleted account": func() { s.Delete(a) },
		"a renamed key":     func() { s.Add(storetest.Key{ID: "k", Name: "new"}) },
	}
	if s.Server == nil {
		edits["a replaced file"] = func() {
			data, err := os.ReadFile(s.Arg)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(s.Arg+".new", data, 0o600))
			require.NoError(t, os.Rename(s.Arg+".new", s.Arg))
		}
	}
	for _, name := range []string{"retention", "a dropped window", "a deleted account", "a renamed key", "a replaced file"} {
		if edit := edits[name]; edit != nil {
			cached := source.Run{State: new(state.State)}
			g.readAll(cached)
			require.True(t, g.Intact(t.Context(), cached), name)
			edit()
			assert.False(t, g.Intact(t.Context(), cached), name)
		}
	}

	cached := source.Run{State: new(state.State)}
	g.readAll(cached)
	s.Add(served(c, 5000))
	assert.True(t, g.Intact(t.Context(), cached))
	cached.LogTime = at(5001)
	assert.False(t, g.Intact(t.Context(), cached), "another source is past the new row")
}
