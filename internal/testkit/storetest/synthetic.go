package storetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Synthetic describes a made-up history. Each account is polled once a minute, and
// requests use up its two windows, so that accounts are blocked and come back.
type Synthetic struct {
	Seed     uint64
	Accounts int
	Start    time.Time
	Length   time.Duration
}

// requestsPerPoll gives 20 accounts about 400,000 requests in 32 days.
const requestsPerPoll = 0.44

type syntheticAccount struct {
	Account
	windows [2]Window
}

// Fill writes the history, and gives its accounts.
func (s *Store) Fill(spec Synthetic) []Account {
	s.t.Helper()
	random := rand.New(rand.NewPCG(spec.Seed, 0))
	var rows []Row
	var accounts []Account
	pool := make([]syntheticAccount, spec.Accounts)
	for i := range pool {
		id := fmt.Sprintf("%08x-0000-4000-8000-%012d", random.Uint32(), i)
		a := Account{Handle: id + "_0123abcd", ID: id, Seat: fmt.Sprintf("%08x-0000-4000-8000-000000000002", random.Uint32()), Created: spec.Start}
		pool[i] = syntheticAccount{a, [2]Window{{Minutes: 300}, {Minutes: 10080}}}
		rows, accounts = append(rows, a), append(accounts, a)
	}
	keys := []Key{{"key-1", "ci-bot"}, {"key-2", "laptop"}, {"key-3", "CANARY@example.test"}}
	for _, key := range keys {
		rows = append(rows, key)
	}

	step := time.Minute / time.Duration(spec.Accounts)
	for n := range int(spec.Length / step) {
		at := spec.Start.Add(time.Duration(n) * step)
		rows = append(rows, pool[n%len(pool)].poll(at))
		if random.Float64() < requestsPerPoll {
			request := Request{At: at.Add(step / 2), Latency: 4 * time.Second, Key: keys[random.IntN(len(keys))].ID, Client: "codex_cli_rs"}
			// The lower of two draws, so that some accounts are busy and others are not.
			rows = append(rows, pool[min(random.IntN(len(pool)), random.IntN(len(pool)))].serve(request, random.ExpFloat64()*0.08))
		}
		if len(rows) >= 10_000 {
			s.Add(rows...)
			rows = rows[:0]
		}
	}
	s.Add(rows...)
	if s.Server != nil {
		s.Exec("vacuum analyze")
	}
	return accounts
}

func (a *syntheticAccount) settle(at time.Time) {
	for i, w := range a.windows {
		if !at.Before(w.ResetAt) || w.Used == 0 { // an unused window's reset slides
			a.windows[i] = Window{Minutes: w.Minutes, ResetAt: at.Add(time.Duration(w.Minutes) * time.Minute).Truncate(time.Second)}
		}
	}
}

func (a *syntheticAccount) poll(at time.Time) Reading {
	a.settle(at)
	shown := a.windows
	for i := range shown {
		shown[i].Used = min(100, math.Floor(shown[i].Used))
	}
	return Reading{Account: a.Account, At: at, Primary: shown[0], Secondary: shown[1]}
}

func (a *syntheticAccount) serve(r Request, cost float64) Request {
	a.settle(r.At)
	if a.windows[0].Used >= 100 || a.windows[1].Used >= 100 {
		r.Code = "no_accounts"
		return r
	}
	a.windows[0].Used += cost * 5
	a.windows[1].Used += cost / 4
	r.Account, r.Cost, r.Input, r.Cached, r.Output = a.Account, cost, int(cost*1e6), int(cost*9e5), int(cost*3e3)
	return r
}
