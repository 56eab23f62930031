package check_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
)

// member is an account in a synthetic store. Its times are in minutes from the store's end.
type member struct {
	// id is the start of its id.
	id, alias, plan string
	// resets and weekResets are the next resets of its windows, which follow one another with no gap.
	resets, weekResets int
	// weekUsed is the percentage at the start.
	weekUsed float64
	// In each rush a script uses a fiftieth of its shortest window a minute.
	rushes [][2]int
	// status is set when it is last heard of, and holds until heldUntil.
	status           string
	since, heldUntil int
	credits          float64
}

// windowSizes has each plan's five hours and week, in dollars.
var windowSizes = map[string][2]float64{"plus": {14, 180}, "prolite": {0, 400}, "pro": {110, 1400}}

// team has every state that a store can give. Two of its ids look like numbers.
var team = []member{
	{id: "a1b2c3d4", alias: "Team A", resets: 84, weekResets: 4000, weekUsed: 20, rushes: [][2]int{{-700, -640}, {-100, 0}}},
	{id: "b2c3d4e5", alias: "research", plan: "prolite", weekResets: 6660, weekUsed: 78, rushes: [][2]int{{-400, 0}}},
	{id: "07564931", resets: 150, weekResets: 3000, weekUsed: 10, status: "reauth_required", since: -24},
	{id: "c3d4e5f6", alias: "spare", resets: 30, weekResets: 5000, weekUsed: 5, status: "paused", since: -540},
	{id: "12345e67", resets: 200, weekResets: 2000, weekUsed: 15, status: "rate_limited", since: -1, heldUntil: 20},
	{id: "d4e5f6a7", alias: "Team B", resets: 230, weekResets: 7000, weekUsed: 8, rushes: [][2]int{{-1100, -1040}, {-35, 0}}},
	{id: "e5f6a7b8", alias: "pipelines", plan: "pro", resets: 120, weekResets: 5500, weekUsed: 25},
	{id: "f6a7b8c9", alias: "overflow", resets: 110, weekResets: 1500, weekUsed: 30, rushes: [][2]int{{-150, -90}}, credits: 250},
	{id: "a7b8c9d0", alias: "design", resets: 60, weekResets: 6000, weekUsed: 2},
	{id: "b8c9d0e1", alias: "support", resets: 15, weekResets: 2500, weekUsed: 40, rushes: [][2]int{{-860, -800}}},
	{id: "c9d0e1f2", alias: "mobile", plan: "prolite", weekResets: 3500, weekUsed: 35},
	{id: "d0e1f2a3", alias: "steam", resets: 170, weekResets: 4500, weekUsed: 12},
}

// trio has had one outage, and is in another.
var trio = []member{
	{id: "aaaaaaaa", alias: "home", resets: 90, weekResets: 4000, rushes: [][2]int{{-780, -700}, {-190, 0}}},
	{id: "bbbbbbbb", alias: "work", resets: 120, weekResets: 5000, rushes: [][2]int{{-740, -660}, {-150, 0}}},
	{id: "cccccccc", alias: "The account that came with the old job", resets: 150, weekResets: 6000, rushes: [][2]int{{-700, -630}, {-100, 0}}},
}

// crowd gives a pool in which every fourth account fills its five hours each day, and is blocked at the end.
func crowd(accounts int) (members []member) {
	for i := range accounts {
		m := member{id: fmt.Sprintf("%08x", 0xa0000000+i), alias: fmt.Sprint("seat ", i), plan: "pro", resets: 10 + i*7%200, weekResets: 1000 + i*37%9000}
		for rush := 0; i%4 == 0 && rush > -week; rush -= day {
			m.rushes = append(m.rushes, [2]int{rush - 60, rush})
		}
		members = append(members, m)
	}
	return members
}

var (
	apiKeys = []storetest.Key{{ID: "key-1", Name: "ci-bot"}, {ID: "key-2", Name: "laptop"}, {ID: "key-3", Name: "review"}, {ID: "5e1f0c2a-key-4", Name: "CANARY@example.test"}}
	models  = []string{"gpt-5.5", "gpt-5.5", "gpt-5.6-sol", "gpt-5.4-mini"}
)

// writeStore gives the path of a store with some minutes of history.
func writeStore(t *testing.T, members []member, minutes int, end time.Time) string {
	t.Helper()
	store, clock := storetest.SQLite(t), &scene{end: end}
	for _, key := range apiKeys {
		store.Add(key)
	}
	accounts := make([]*user, len(members))
	for i, m := range members {
		accounts[i] = newUser(m, i, clock, minutes)
		store.Add(accounts[i].row)
	}
	var rows []storetest.Row
	for minute := -minutes; minute <= 0; minute++ {
		free := false
		for _, u := range accounts {
			if u.status == "" || minute <= u.since {
				rows = append(rows, u.live(minute)...)
				free = free || !u.exhausted()
			}
		}
		if !free && minute < 0 {
			rows = append(rows, storetest.Request{At: clock.at(float64(minute) + 0.9), Code: "no_accounts", Key: apiKeys[0].ID})
		}
		if len(rows) > 10_000 || minute == 0 {
			store.Add(rows...)
			rows = nil
		}
	}
	return store.Arg
}

// user plays a member.
type user struct {
	member
	row    storetest.Account
	clock  *scene
	random *rand.Rand
	// used is the percentage of its five hours and of its week.
	used [2]float64
}

func newUser(m member, n int, clock *scene, minutes int) *user {
	m.plan = cmp.Or(m.plan, "plus")
	u := &user{member: m, clock: clock, random: rand.New(rand.NewPCG(uint64(n), 0)), used: [2]float64{0, m.weekUsed}}
	id := m.id + "-0000-4000-8000-000000000001"
	u.row = storetest.Account{
		Handle: id + "_0123abcd", ID: id, Seat: fmt.Sprintf("%08x-0000-4000-8000-000000000002", u.random.Uint32()),
		Alias: m.alias, Plan: m.plan, Status: m.status, Created: clock.at(float64(-minutes)),
	}
	if m.heldUntil != 0 {
		u.row.BlockedAt, u.row.ResetAt = clock.at(float64(m.since)+0.8), clock.at(float64(m.heldUntil))
	}
	return u
}

func (u *user) exhausted() bool { return max(u.used[0], u.used[1]) >= 100 }

// live gives a minute's poll, and perhaps a request after it.
func (u *user) live(minute int) []storetest.Row {
	sizes := windowSizes[u.plan]
	var windows []storetest.Window
	for i, w := range [][2]int{{fiveHours, u.resets}, {week, u.weekResets}} {
		length, reset := w[0], w[1]
		left := (reset-minute-1)%length + 1
		if left == length {
			u.used[i] = 0
		}
		if sizes[i] > 0 {
			windows = append(windows, storetest.Window{Used: min(100, math.Floor(u.used[i])), Minutes: length, ResetAt: u.clock.at(float64(minute + left))})
		}
	}
	windows = append(windows, storetest.Window{})
	rows := []storetest.Row{storetest.Reading{Account: u.row, At: u.clock.at(float64(minute)), Primary: windows[0], Secondary: windows[1], Credits: u.credits}}

	// Most work is done by day.
	busy := 0.42 + 0.3*math.Cos(2*math.Pi*float64(minute)/day)
	request := storetest.Request{
		Account: u.row, At: u.clock.at(float64(minute) + 0.1 + u.random.Float64()/2), Latency: 4 * time.Second, ID: fmt.Sprint("ws_", u.id, minute), Client: "codex_cli_rs",
		Key: apiKeys[u.random.IntN(len(apiKeys))].ID, Model: models[u.random.IntN(len(models))], Cost: math.Ceil(sizes[1]/60*u.random.ExpFloat64()) / 100,
	}
	for _, rush := range u.rushes {
		if rush[0] <= minute && minute < rush[1] {
			busy, request.Key, request.Cost = 1, apiKeys[0].ID, cmp.Or(sizes[0], sizes[1])/50
		}
	}
	if u.random.Float64() > busy || u.exhausted() || minute == 0 {
		return rows
	}
	if u.random.IntN(400) == 0 {
		request.Code, request.Cost = "server_is_overloaded", 0
	}
	request.Input, request.Cached, request.Output = int(request.Cost*1e6), int(request.Cost*9e5), int(request.Cost*3e3)
	for i, size := range sizes {
		if size > 0 {
			u.used[i] += 100 * request.Cost / size
		}
	}
	if u.exhausted() && u.credits == 0 {
		refused := request
		refused.At, refused.ID, refused.Code, refused.Cost = request.At.Add(10*time.Second), request.ID+"r", "usage_limit_reached", 0
		return append(rows, request, refused)
	}
	return append(rows, request)
}
