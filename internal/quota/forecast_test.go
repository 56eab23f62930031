package quota_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// fcPool takes and gives times as minutes since simStart.
type fcPool struct{ quota.Pool }

// fcWindow is an account's only window. Its length is five hours unless given.
type fcWindow struct {
	account        string
	reset, minutes int64
	credits        bool
}

func fcTime(minute float64) time.Time {
	return simStart.Add(time.Duration(minute * float64(time.Minute)))
}

func fcMinute(at int64) float64 {
	if at == 0 {
		return 0
	}
	return float64(at-simStart.Unix()) / 60
}

func (p *fcPool) wait(minute float64) { _ = p.Advance(fcTime(minute), quota.Listener{}) }

func (p *fcPool) apply(minute float64, t *turn.Turn) {
	t.Kind, t.Time, t.Started = turn.Report, fcTime(minute), fcTime(minute)
	quota.Classify(t)
	p.wait(minute)
	_, _ = p.Apply(t)
}

func (p *fcPool) read(minute float64, w fcWindow, used float64) {
	slot := turn.Slot{UsedPercent: new(math.Floor(used)), Minutes: new(max(w.minutes, 300)), ResetAt: new(simStart.Unix() + 60*w.reset)}
	p.apply(minute, &turn.Turn{
		Account: w.account, Credits: turn.Credits{Has: &w.credits},
		Readings: []turn.Reading{{Family: turn.Codex, Primary: slot}},
	})
}

// burn reads each window every minute, from a start at used.
func (p *fcPool) burn(from, to int, used, perMinute float64, windows ...fcWindow) {
	for minute := from; minute <= to; minute++ {
		for _, w := range windows {
			p.read(float64(minute), w, used+perMinute*float64(minute-from))
		}
	}
}

func (p *fcPool) fills() float64 { return fcMinute(p.Snapshot().Rows[0].Windows[0].ExhaustsAt) }
func (p *fcPool) dry() float64   { return fcMinute(p.Snapshot().Totals.ExhaustsAt) }

var fcA, fcB = fcWindow{account: "a", reset: 300}, fcWindow{account: "b", reset: 300}

func TestForecastOfWindow(t *testing.T) {
	for name, c := range map[string]struct {
		play func(p *fcPool)
		want float64
	}{
		"steady pace":                  {func(p *fcPool) { p.burn(0, 60, 0, 0.5, fcA) }, 200},
		"first seen midway":            {func(p *fcPool) { p.burn(100, 130, 40, 1, fcA) }, 160},
		"resets first":                 {func(p *fcPool) { p.burn(0, 100, 0, 0.3, fcA) }, 0},
		"one reading":                  {func(p *fcPool) { p.read(10, fcA, 95) }, 0},
		"one short burst":              {func(p *fcPool) { p.burn(0, 9, 0, 8, fcA) }, 0},
		"too few points":               {func(p *fcPool) { p.burn(0, 30, 95, 0.1, fcA) }, 0},
		"far beyond what was watched":  {func(p *fcPool) { p.burn(0, 15, 0, 0.5, fcA) }, 0},
		"already full, and on credits": {func(p *fcPool) { p.burn(0, 50, 0, 2, fcWindow{account: "a", reset: 300, credits: true}) }, 0},
		"traffic stopped":              {func(p *fcPool) { p.burn(0, 60, 35, 1, fcA); p.wait(91) }, 0},
		"readings go on, usage stops":  {func(p *fcPool) { p.burn(0, 60, 0, 1, fcA); p.burn(61, 160, 60, 0, fcA) }, 0},
		"quiet for longer than busy": {func(p *fcPool) {
			p.burn(0, 60, 35, 1, fcWindow{account: "a", reset: 10080, minutes: 10080})
			p.wait(121)
		}, 0},
		"gain across a gap is spread over it": {func(p *fcPool) { p.read(0, fcA, 0); p.read(100, fcA, 50) }, 200},
		"early reset, new time": {func(p *fcPool) {
			p.burn(0, 40, 0, 2, fcA)
			p.burn(41, 101, 0, 0.5, fcWindow{account: "a", reset: 341})
		}, 241},
		"early reset, same time": {func(p *fcPool) { p.burn(0, 40, 0, 2, fcA); p.burn(41, 101, 0, 0.5, fcA) }, 241},
		"idle window that slides": {func(p *fcPool) {
			for minute := range int64(100) {
				p.read(float64(minute), fcWindow{account: "a", reset: minute + 300}, 0)
			}
			p.burn(100, 130, 0, 1, fcWindow{account: "a", reset: 400})
		}, 200},
		"readings out of order": {func(p *fcPool) {
			for minute := range 61 {
				p.read(float64(minute), fcA, float64(minute))
				p.read(float64(minute)+0.1, fcA, float64(max(minute-2, 0)))
			}
		}, 100},
		"absurd percentages": {func(p *fcPool) { p.read(0, fcA, -math.MaxFloat64); p.read(20, fcA, 50) }, 40},
	} {
		t.Run(name, func(t *testing.T) {
			var p fcPool
			c.play(&p)
			assert.InDelta(t, c.want, p.fills(), 3)
		})
	}
}

func TestForecastFollowsTheRecentPace(t *testing.T) {
	var p fcPool
	p.burn(0, 150, 0, 0.1, fcA)
	p.burn(151, 210, 16, 1, fcA)
	// It fills at 235, and at the average pace at 280.
	assert.InDelta(t, 235, p.fills(), 15)
}

func TestForecastOfPool(t *testing.T) {
	// Alone, the account fills at 100.
	busy := func(p *fcPool) { p.burn(0, 60, 0, 1, fcA) }
	refuse := func(p *fcPool, f turn.Failure) { p.apply(60, &turn.Turn{Account: "b", Failure: &f}) }
	for name, c := range map[string]struct {
		play func(p *fcPool)
		want float64
	}{
		"one account":                   {busy, 100},
		"two accounts":                  {func(p *fcPool) { p.burn(0, 60, 0, 1, fcA, fcB) }, 100},
		"traffic moves to an idle one":  {func(p *fcPool) { p.read(0, fcB, 50); busy(p) }, 150},
		"a full one's traffic moves on": {func(p *fcPool) { p.read(0, fcB, 20); p.burn(0, 60, 40, 1, fcA) }, 140},
		"one returns in time":           {func(p *fcPool) { p.read(0, fcWindow{account: "b", reset: 90}, 100); busy(p) }, 200},
		"one returns too late":          {func(p *fcPool) { p.read(0, fcWindow{account: "b", reset: 110}, 100); busy(p) }, 100},
		"a reset wastes what was left":  {func(p *fcPool) { p.read(0, fcWindow{account: "b", reset: 61}, 50); busy(p) }, 200},
		"a window that has left is whole": {func(p *fcPool) {
			p.read(0, fcWindow{account: "b", reset: 30}, 100)
			busy(p)
		}, 200},
		"a block that ends": {func(p *fcPool) {
			busy(p)
			refuse(p, turn.Failure{Type: "usage_limit_reached", ResetsInSeconds: new(int64(600))})
		}, 200},
		"a block with no end": {func(p *fcPool) { busy(p); refuse(p, turn.Failure{Code: "account_deactivated"}) }, 100},
		"a listed account counts as an average one": {func(p *fcPool) {
			p.Roster = quota.Roster{}
			p.Roster.Add(quota.Listing{ID: "unseen"})
			busy(p)
		}, 200},
		"an ignored one does not count": {func(p *fcPool) {
			p.Roster = quota.Roster{}
			p.Roster.Add(quota.Listing{ID: "b", Ignore: true})
			p.read(0, fcB, 0)
			busy(p)
		}, 100},
		"plans of different sizes": {func(p *fcPool) {
			for minute := range 61 { // 40 turns left on one, about 160 on the other, and 2 a minute
				p.read(float64(minute), fcA, float64(minute))
				p.read(float64(minute), fcB, 20+float64(minute)*0.36)
			}
		}, 160},
		"credits never run out": {func(p *fcPool) { p.read(0, fcWindow{account: "b", reset: 300, credits: true}, 100); busy(p) }, 0},
		"already empty":         {func(p *fcPool) { p.burn(0, 100, 0, 1, fcA) }, 0},
		"traffic stopped":       {func(p *fcPool) { p.burn(0, 60, 35, 1, fcA); p.wait(91) }, 0},
		"too little evidence":   {func(p *fcPool) { p.burn(0, 30, 95, 0.1, fcA) }, 0},
		"enough for everyone":   {func(p *fcPool) { p.burn(0, 100, 0, 0.2, fcA, fcB) }, 0},
		"days ahead": {func(p *fcPool) {
			p.burn(0, 1440, 0, 0.02, fcWindow{account: "a", reset: 10080, minutes: 10080})
		}, 5000},
	} {
		t.Run(name, func(t *testing.T) {
			var p fcPool
			c.play(&p)
			assert.InDelta(t, c.want, p.dry(), 0.04*c.want)
		})
	}
}

func TestForecastIgnoresSnapshotsAndRestores(t *testing.T) {
	traffic := simTraffic{plans: btPlans(1, simTight, simLarge, simWeekly), shape: simShifting, perHour: 60}
	var watched, unwatched, restored quota.Pool
	var want, got []pool.Snapshot
	require.NoError(t, traffic.run(&unwatched, 1, 2, quota.Listener{}))
	require.NoError(t, traffic.run(&watched, 1, 2, quota.Listener{Beat: func(s pool.Snapshot) error {
		want = append(want, s)
		return nil
	}}))
	require.NoError(t, traffic.run(&restored, 1, 2, quota.Listener{Beat: func(s pool.Snapshot) error {
		got = append(got, s)
		saved, err := json.Marshal(restored.Accounts)
		require.NoError(t, err)
		assert.Less(t, len(saved), 1024*len(restored.Accounts))
		restored.Accounts = nil
		return json.Unmarshal(saved, &restored.Accounts)
	}}))
	assert.True(t, slices.ContainsFunc(want, func(s pool.Snapshot) bool { return s.Totals.ExhaustsAt != 0 }))
	assert.Equal(t, want, got)
	assert.Equal(t, watched.Snapshot(), unwatched.Snapshot())
	assert.Equal(t, watched.Accounts, unwatched.Accounts)
}

// BenchmarkForecast times a whole snapshot of a pool that runs dry after many resets.
func BenchmarkForecast(b *testing.B) {
	for _, n := range []int{200, quota.MaxAccounts} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var p fcPool
			windows := make([]fcWindow, n)
			for i := range windows {
				windows[i] = fcWindow{account: fmt.Sprintf("%05d", i), reset: int64(31 + i*7919%270)}
			}
			p.burn(0, 30, 0, 0.8, windows...)
			require.NotZero(b, p.dry())
			for b.Loop() {
				p.Snapshot()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/account")
		})
	}
}
