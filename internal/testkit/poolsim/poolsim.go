// Package poolsim plays synthetic demand into a synthetic pool. It gives a chain
// the turns that the store or the archive would, and knows the right answers.
package poolsim

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// Start is a Monday's midnight.
var Start = time.Date(2026, 9, 7, 0, 0, 0, 0, time.UTC)

// Scenario is a pool and the demand on it. The demand depends on Seed, Plans,
// Shape and Load alone, so runs that differ in the rest can be compared.
type Scenario struct {
	Seed uint64
	Days int
	// Plans has an account's plan each: plus, pro, prolite or team. Those in Add start unused.
	Plans, Add []string
	Shape      Shape
	// Load is the demand, as a share of what the weekly windows of Plans hold.
	Load float64

	// Stay is the chance that a turn goes to the same account as the one before.
	Stay float64
	// Retries is how often a client tries again while it finds no account.
	Retries int
	// Unpriced is the share of turns that have no cost.
	Unpriced float64
	// Lag is how many minutes old a polled reading is.
	Lag int
	// Outside is the dollars a day that the first account spends outside the pool, in one hour.
	Outside float64
	// ResetDay, if not 0, is when upstream resets every account early.
	ResetDay float64
	// CutDay, if not 0, is when the second account's windows shrink to 60%.
	CutDay float64
	// DownDay, if not 0, is when codex-lb stops for three hours.
	DownDay float64
	// Archive gives a reading with each turn, in place of requests, polls and the list of accounts.
	Archive bool
	// Dense gives every unchanged reading, and not just a few.
	Dense bool
}

// Truth is what really happened.
type Truth struct {
	End              time.Time
	Requests, Failed int64
	OutageSeconds    float64
	CostByKey        map[string]float64
	// Accounts is in the order of Plans and Add, which is that of their ids.
	Accounts []Account
}

// Account is the truth about one account.
type Account struct {
	ID           string
	OutsideShare float64
	// SizeUSD has the cost of the turns that fill each window, from the shortest to the longest.
	SizeUSD []float64
}

type run struct {
	*Scenario
	Truth
	ctx      context.Context
	chain    slog.Handler
	err      error
	routing  *rand.Rand
	accounts []*account
	last     *account
	queue    []request
	// emptyUntil is the end of the latest outage.
	emptyUntil float64
}

// Run plays the scenario into a chain of stages, and ends its input.
func (s Scenario) Run(ctx context.Context, chain slog.Handler) (Truth, error) {
	r := &run{Scenario: &s, ctx: ctx, chain: chain, routing: rand.New(rand.NewPCG(s.Seed, 1))}
	r.CostByKey, r.End = map[string]float64{}, Start.AddDate(0, 0, s.Days)
	rng := rand.New(rand.NewPCG(s.Seed, 0))
	hourly, level := r.open(rng)*s.Load/168, 0.0
	for minute := 0; minute < 1440*s.Days && r.err == nil; minute++ {
		if hour := minute / 60; minute%60 == 0 {
			level = s.Shape(rng, hour, level)
			r.queue = append(r.queue, s.requests(rng, hour, hourly*level)...)
			slices.SortStableFunc(r.queue, byTime)
		}
		r.minute(minute)
	}
	end := float64(86400 * s.Days)
	r.OutageSeconds -= max(r.emptyUntil-end, 0)
	r.send(end, &turn.Turn{Kind: turn.End})
	for _, a := range r.accounts {
		truth := Account{ID: a.id, OutsideShare: a.outside / (a.outside + a.quota)}
		for _, w := range a.windows {
			truth.SizeUSD = append(truth.SizeUSD, w.size*a.cost/a.quota)
		}
		r.Accounts = append(r.Accounts, truth)
	}
	return r.Truth, r.err
}

// open makes the accounts, and gives what the weeks of Plans hold.
func (r *run) open(rng *rand.Rand) (weekly float64) {
	if !r.Archive {
		r.send(0, &turn.Turn{Kind: turn.Census})
	}
	for i, plan := range slices.Concat(r.Plans, r.Add) {
		a := &account{id: fmt.Sprintf("acct-%03d", i), plan: plan, windows: slices.Clone(plans[plan])}
		if w := &a.windows[len(a.windows)-1]; i < len(r.Plans) {
			part := rng.Float64()
			w.used, w.reset = 0.8*part*w.size, float64(1+int64((1-part)*604800))
			weekly += w.size
		}
		if r.accounts = append(r.accounts, a); !r.Archive {
			r.send(0, &turn.Turn{Kind: turn.Membership, Account: a.id, Plan: plan, Member: &turn.Member{Standing: turn.Active}})
		}
	}
	return weekly
}

func (r *run) send(at float64, t *turn.Turn) {
	if t.Time, t.Input = Start.Add(time.Duration(at*1e6)*time.Microsecond), "sim"; r.err == nil {
		r.err = r.chain.Handle(r.ctx, t.Record())
	}
}

func (r *run) minute(minute int) {
	at := float64(60 * minute)
	on := func(day float64, minutes int) bool {
		return day != 0 && minute >= int(day*1440) && minute < int(day*1440)+minutes
	}
	if on(r.ResetDay, 1) {
		r.OutageSeconds -= max(r.emptyUntil-at, 0)
		r.emptyUntil = at
		for _, a := range r.accounts {
			for i := range a.windows {
				a.windows[i].used, a.windows[i].reset = 0, 0
			}
		}
	}
	if on(r.CutDay, 1) {
		for i := range r.accounts[1].windows {
			w := &r.accounts[1].windows[i]
			w.size, w.used = 0.6*w.size, 0.6*w.used
		}
	}
	if a := r.accounts[0]; r.Outside > 0 && minute/60%24 == 20 && minute%5 == 0 && a.room(at) > 0 {
		a.outside += r.Outside / 12
		r.spend(a, at, r.Outside/12)
	}
	if on(r.DownDay, 180) {
		r.queue = slices.DeleteFunc(r.queue, func(q request) bool { return q.at < at+60 })
		return
	}
	for i, a := range r.accounts {
		if poll := at + 60*float64(i)/float64(len(r.accounts)); !r.Archive {
			r.serveUntil(poll)
			if seen, changed := a.look(poll, r.Lag); changed || r.Dense || i == 0 && minute%5 == 0 {
				told := reading(poll, seen)
				told.Polled, told.Unchanged = true, !changed
				r.send(poll, &turn.Turn{Kind: turn.Report, Account: a.id, Readings: []turn.Reading{told}})
			}
		}
	}
	r.serveUntil(at + 60)
}

func (r *run) serveUntil(at float64) {
	for len(r.queue) > 0 && r.queue[0].at < at {
		q := r.queue[0]
		r.queue = r.queue[1:]
		r.serve(q)
	}
}

func (r *run) serve(q request) {
	r.Requests++
	t := &turn.Turn{Kind: turn.Completion, Model: q.model, RequestID: fmt.Sprint("req-", r.Requests)}
	t.Usage = &turn.Usage{KeyID: q.key.id, KeyName: q.key.name, Client: q.key.client}
	a := r.route(q.at)
	if a == nil {
		r.Failed++
		if t.Kind, t.Failure = turn.Report, (&turn.Failure{Code: "no_accounts", Class: turn.NoAccount}); !r.Archive {
			r.send(q.at, t)
		}
		if q.retries > 0 {
			q.at, q.retries = q.at+10+30*r.routing.Float64(), q.retries-1
			i, _ := slices.BinarySearchFunc(r.queue, q, byTime)
			r.queue = slices.Insert(r.queue, i, q)
		}
		return
	}
	r.spend(a, q.at, q.quota)
	a.cost, a.quota = a.cost+q.cost, a.quota+q.quota
	t.Account, t.Plan, t.Started = a.id, a.plan, Start.Add(time.Duration(q.at-4)*time.Second)
	if r.Archive {
		seen, _ := a.look(q.at, 0)
		t.Kind, t.Usage, t.Readings = turn.Report, nil, []turn.Reading{reading(q.at, seen)}
	} else if q.priced {
		t.Usage.CostUSD = q.cost
		r.CostByKey[q.key.id] += q.cost
	}
	r.send(q.at, t)
}

// route picks an account in proportion to its room, or nil if none has any.
func (r *run) route(at float64) *account {
	if r.last != nil && r.last.room(at) > 0 && r.routing.Float64() < r.Stay {
		return r.last
	}
	room := 0.0
	r.last = nil
	for _, a := range r.accounts {
		own := a.room(at)
		if room += own; own > 0 && r.routing.Float64()*room < own {
			r.last = a
		}
	}
	return r.last
}

func (r *run) spend(a *account, at, amount float64) {
	a.spend(at, amount)
	if slices.ContainsFunc(r.accounts, func(a *account) bool { return a.room(at) > 0 }) {
		return
	}
	r.emptyUntil = a.returns()
	for _, other := range r.accounts {
		r.emptyUntil = min(r.emptyUntil, other.returns())
	}
	r.OutageSeconds += r.emptyUntil - at
}
