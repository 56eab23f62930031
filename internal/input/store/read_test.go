package store

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/stages/turn"
)

// onBoth runs each test on an empty store of each kind.
func onBoth(t *testing.T, tests map[string]func(*storetest.Store, *rig)) {
	t.Helper()
	each := func(t *testing.T, newStore func(testing.TB) *storetest.Store) {
		t.Helper()
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				s := newStore(t)
				test(s, newRig(t, s.Arg))
			})
		}
	}
	t.Run("sqlite", func(t *testing.T) { each(t, storetest.SQLite) })
	t.Run("postgres", func(t *testing.T) { each(t, storetest.StartPostgres(t).NewStore) })
}

func TestRead(t *testing.T) {
	t.Parallel()
	onBoth(t, map[string]func(*storetest.Store, *rig){
		"fields": testFields, "statuses": testStatuses, "readings": testReadings, "requests": testRequests,
		"bounds": testBounds, "joining a state": testJoining, "crowded stamps": testCrowdedStamps, "sparse": testSparse,
		"ids far out of order": testIDsOutOfOrder,
	})
}

func testFields(s *storetest.Store, g *rig) {
	t := g.t
	named, addressed := a, storetest.Account{Handle: "local_1", Seat: "5eed", Alias: "CANARY@example.test", Created: at(1)}
	named.Alias = "Alice laptop"
	reading := poll(a, 2, 12.5)
	reading.Credits = 7.5
	s.Add(named, addressed, reading, storetest.Key{ID: "k", Name: "ci"}, storetest.Request{
		Account: a, At: at(9.25), Latency: 4 * time.Second, ID: "ws_1", Key: "k", Client: "codex_exec", Input: 100, Cached: 90, Output: 3, Cost: 0.25,
	})
	turns := g.readAll(source.Run{})
	for _, got := range turns {
		assert.Equal(t, g.loc.name, got.Input)
		got.Input, got.File = "", ""
	}
	active := &turn.Member{Standing: turn.Active}
	assert.Equal(t, []*turn.Turn{
		{Kind: turn.Census, Undated: true},
		{Kind: turn.Membership, Time: start, Account: a.ID, Seat: a.Seat, Handle: a.Handle, Alias: "Alice laptop", Plan: "plus", Member: active},
		{Kind: turn.Membership, Time: at(1), Account: "local_1", Seat: "5eed", Handle: "local_1", Plan: "plus", Member: active},
		{
			Kind: turn.Report, Time: at(2), Line: 2, Account: a.ID, Seat: a.Seat, Plan: "plus",
			Credits: turn.Credits{Has: new(true), Unlimited: new(false), Balance: new(7.5)},
			Readings: []turn.Reading{{
				ID: "codex", Main: true, Polled: true,
				Primary:   turn.Slot{UsedPercent: new(12.5), Minutes: new(int64(300)), ResetAt: new(at(18000).Unix())},
				Secondary: turn.Slot{UsedPercent: new(10.0), Minutes: new(int64(10080)), ResetAt: new(at(600000).Unix())},
			}},
		},
		{
			Kind: turn.Completion, Time: at(9.25), Started: at(5.25), Line: 1, Account: a.ID, Seat: a.Seat, Plan: "plus",
			RequestID: "ws_1", Model: "gpt-5.5", Transport: "websocket",
			Usage: &turn.Usage{KeyID: "k", KeyName: "ci", Client: "codex_exec", InputTokens: 100, CachedTokens: 90, OutputTokens: 3, CostUSD: 0.25},
		},
	}, turns)
}

func testStatuses(s *storetest.Store, g *rig) {
	t := g.t
	d, e := storetest.NewAccount('d', start), storetest.NewAccount('e', at(7200)) // as a server east of UTC fills it in
	s.Add(a, b, c, d, e, poll(a, 10, 1), served(a, 20), poll(b, 30, 100), poll(e, 35, 1), poll(b, 90, 100))
	s.SetStatus(a, "paused", at(15), at(12))
	s.SetStatus(b, "rate_limited", at(18000), at(30))
	s.SetStatus(c, "reauth_required", at(5), time.Time{})
	s.Exec(`update accounts set status = 'deactivated', delete_requested_at = ? where id = ?`, at(50), d.Handle)
	turns := g.readAll(source.Run{})
	assert.Equal(t, []string{
		"census", "0 a active", "0 b active", "0 c active", "0 c locked_out", "0 d active",
		"10 a codex 1 10", "12.999999 a active", "20 a completion", "20.000001 a paused",
		"30 b codex 100 10", "30.999999 b held", "35 e active", "35 e codex 1 10", "50 d removed", "90 b codex 100 10 unchanged",
	}, brief(turns))
	assert.Equal(t, &turn.Member{Standing: turn.LockedOut}, turns[4].Member, "an old reset_at says nothing")
	assert.Equal(t, &turn.Member{Standing: turn.Held, HeldUntil: at(18000).Unix(), RefusedAt: at(30).Unix()}, turns[11].Member)
}

func testReadings(s *storetest.Store, g *rig) {
	t := g.t
	spread, spark, credits := poll(a, 1, 5), poll(a, 1.01, 50), poll(a, 121, 5)
	spread.Gap, spark.Gap, spark.Spark, credits.Credits = 4*time.Second, time.Second, true, 3
	unused := func(seconds float64) storetest.Reading {
		return storetest.Reading{Account: b, At: at(seconds), Primary: storetest.Week(0, at(seconds+604800))}
	}
	s.Add(a, b, c, spread, unused(2), spark, poll(a, 61, 5), unused(62), credits, poll(c, 130, 1))
	s.Exec(`update usage_history set "window" = 'old-' || "window" where account_id = ?`, c.Handle)
	s.Exec(`insert into usage_history (account_id, recorded_at, "window", used_percent, window_minutes) values
		(?, ?, 'monthly', 40, 43200), (?, ?, null, 0, null), (?, ?, 'secondary', 41, 10080), (?, ?, 'secondary', 42, 10080), (?, ?, 'primary', 0, 0)`,
		c.Handle, at(140), c.Handle, at(150), c.Handle, at(150), c.Handle, at(160), c.Handle, at(170))
	assert.Equal(t, []string{
		"1 a codex 5 10", "1.01 a codex_bengalfox 50 10", "2 b codex 0 none",
		"61 a codex 5 10 unchanged", "62 b codex 0 none unchanged", "121 a codex 5 10",
		"140 c codex 40 none", "150 c codex none 41", "160 c codex ? 42",
	}, brief(g.readAll(source.Run{}))[4:])
}

func testRequests(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, b,
		storetest.Request{Account: a, At: at(1), Code: "usage_limit_reached", HTTPStatus: 429},
		storetest.Request{At: at(2), Code: "usage_limit_reached"},
		storetest.Request{At: at(3), Code: "no_plan_support_for_model"},
		storetest.Request{Account: b, At: at(4), Code: "usage_limit_reached"},
		storetest.Request{Account: a, At: at(5), Status: "cancelled"},
		storetest.Request{Account: a, At: at(6), Kind: "prewarm"},
		storetest.Request{Account: a, At: at(7), Model: "files-create"},
		storetest.Request{Account: a, At: at(8), Kind: "compaction"},
	)
	s.Delete(b)
	turns := g.readAll(source.Run{})[2:]
	assert.Equal(t, []string{
		"1 a usage_limit_reached", "2 - usage_limit_reached no_account", "3 - no_plan_support_for_model", "4 - usage_limit_reached",
		"5 a report", "6 a completion", "7 a completion", "8 a completion",
	}, brief(turns))
	assert.Equal(t, &turn.Failure{Witness: turn.Outcome, Code: "usage_limit_reached", Status: 429}, turns[0].Failure)
	assert.Equal(t, []bool{true, true, false}, []bool{turns[5].Prewarm, turns[6].Prewarm, turns[7].Prewarm})
}

func testBounds(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, b, poll(b, 5, 1), poll(a, 100, 1), poll(a, 200, 2), poll(a, 300, 3), served(a, 2e7))
	s.SetStatus(b, "paused", time.Time{}, time.Time{})
	assert.Equal(t, []string{"census", "200 a active", "200 b active", "200 b paused", "200 a codex 2 10", "300 a codex 3 10", "20000000 a completion"},
		brief(g.readAll(source.Run{Lookback: 100 * time.Second})), "a row from the future does not move the lookback")
	assert.Equal(t, []string{"census", "50 a active", "50 b active", "50 b paused", "100 a codex 1 10", "200 a codex 2 10"},
		brief(g.readAll(source.Run{Since: at(50), Until: at(200)})))
}

func testJoining(s *storetest.Store, g *rig) {
	t := g.t
	late, spark := storetest.NewAccount('c', at(150)), poll(a, 59, 70)
	spark.Spark = true
	s.Add(a, b, late, poll(a, 1, 1), poll(b, 2, 100), served(a, 30), spark, poll(a, 61, 2), poll(a, 121, 2), poll(late, 151, 1))
	s.SetStatus(b, "paused", time.Time{}, time.Time{})
	turns := g.readAll(source.Run{LogTime: at(100)})
	assert.Equal(t, []string{
		"100 a active", "100 b active", "100 b paused", "census",
		"2 b codex 100 10 unchanged", "59 a codex_bengalfox 70 10 unchanged", "61 a codex 2 10 unchanged",
		"121 a codex 2 10 unchanged", "150 c active", "151 c codex 1 10",
	}, brief(turns))
	assert.Equal(t, at(100), turns[4].Time)
}

// More rows than a statement may give lie in one part, and even on one stamp.
func testCrowdedStamps(s *storetest.Store, g *rig) {
	t := g.t
	rows := []storetest.Row{a, served(a, 1)}
	for i := range 2*maxRows + 10 {
		rows = append(rows, served(a, 1000+float64(max(i-maxRows-5, 0))/1000))
	}
	s.Add(append(rows, served(a, 1e6))...)
	turns := g.readAll(source.Run{})[2:]
	require.Len(t, turns, len(rows))
	for i, got := range turns {
		require.EqualValues(t, i+1, got.Line)
	}
}

func testSparse(s *storetest.Store, g *rig) {
	t := g.t
	const polls = 8 * 12 * 60
	s.Fill(storetest.Synthetic{Seed: 1, Accounts: 8, Start: start, Length: 12 * time.Hour})
	unchanged := func(t *turn.Turn) bool { return len(t.Readings) > 0 && t.Readings[0].Unchanged }
	lastOfEach := func(turns []*turn.Turn) map[string]*turn.Turn {
		last := map[string]*turn.Turn{}
		for _, t := range turns {
			if len(t.Readings) > 0 {
				last[t.Account] = t
			}
		}
		return last
	}
	all := g.readAll(source.Run{})
	assert.True(t, slices.IsSortedFunc(all, func(x, y *turn.Turn) int { return x.Time.Compare(y.Time) }))
	assert.Len(t, slices.DeleteFunc(slices.Clone(all), func(t *turn.Turn) bool { return len(t.Readings) == 0 }), polls)

	few := g.readAll(source.Run{Sparse: true})
	assert.Less(t, len(few), len(all)-polls/2)
	assert.Equal(t, lastOfEach(all), lastOfEach(few))
	assert.Equal(t, brief(slices.DeleteFunc(all, unchanged)), brief(slices.DeleteFunc(few, unchanged)))
}

func testIDsOutOfOrder(s *storetest.Store, g *rig) {
	rows := []storetest.Row{a}
	for i := range 200 {
		rows = append(rows, served(a, float64(1+(i+100)%200)))
	}
	s.Add(rows...)
	turns := g.readAll(source.Run{})[2:]
	require.Len(g.t, turns, 200)
	for i, got := range turns {
		assert.Equal(g.t, at(float64(1+i)), got.Time)
	}
}
