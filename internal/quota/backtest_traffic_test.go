package quota_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/stages/turn"
)

// simStart is a Monday's midnight.
var simStart = time.Date(2026, 9, 7, 0, 0, 0, 0, time.UTC)

// simWindow is a window as upstream keeps it.
type simWindow struct {
	minutes int64
	// turns is how many average turns fill it.
	turns   float64
	used    float64
	resetAt int64
}

type simAccount struct {
	id      string
	windows []simWindow
}

// The plans. Their sizes are made up.
var (
	simSmall  = []simWindow{{minutes: 300, turns: 100}, {minutes: 10080, turns: 4000}}
	simTight  = []simWindow{{minutes: 300, turns: 100}, {minutes: 10080, turns: 900}}
	simLarge  = []simWindow{{minutes: 300, turns: 400}, {minutes: 10080, turns: 3600}}
	simWeekly = []simWindow{{minutes: 10080, turns: 1500}}
)

func (a *simAccount) full(now int64) bool {
	return slices.ContainsFunc(a.windows, func(w simWindow) bool { return w.used >= 100 && w.resetAt > now })
}

// serve runs a turn of some size, and gives its reading in whole percent.
func (a *simAccount) serve(at time.Time, size float64) *turn.Turn {
	r := turn.Reading{Main: true, Family: turn.Codex, Allowed: new(true), Secondary: turn.Slot{Null: true}}
	for i := range a.windows {
		w := &a.windows[i]
		if w.resetAt <= at.Unix() {
			w.used, w.resetAt = 0, at.Unix()+60*w.minutes
		}
		w.used += 100 * size / w.turns
		*r.Slots()[i] = turn.Slot{UsedPercent: new(min(math.Floor(w.used), 100)), Minutes: &w.minutes, ResetAt: new(w.resetAt)}
	}
	t := &turn.Turn{Kind: turn.Report, Time: at, Started: at, Account: a.id, Readings: []turn.Reading{r}}
	quota.Classify(t)
	return t
}

// simShape gives the traffic in an hour since simStart, relative to the usual.
type simShape func(rng *rand.Rand, hour int, previous float64) float64

func simSteady(*rand.Rand, int, float64) float64 { return 1 }

// simShifting moves to a new level every three hours or so.
func simShifting(rng *rand.Rand, hour int, previous float64) float64 {
	if hour > 0 && rng.IntN(3) > 0 {
		return previous
	}
	return math.Exp(0.6 * rng.NormFloat64())
}

// simWorkdays runs from nine to six on weekdays, in uneven hours, with a lull at noon.
func simWorkdays(rng *rand.Rand, hour int, _ float64) float64 {
	switch h := hour % 24; {
	case hour/24%7 >= 5, h < 9, h >= 18:
		return 0
	case h == 12:
		return 0.3
	default:
		return math.Exp(0.4 * rng.NormFloat64())
	}
}

// simTraffic is a pool and the demand on it.
type simTraffic struct {
	plans   [][]simWindow
	shape   simShape
	perHour float64
	// stay is the chance that a turn goes to the same account as the one before.
	stay float64
}

// run plays days of traffic into pool. Each account starts part of the way through its windows.
func (s simTraffic) run(pool *quota.Pool, seed uint64, days int, to quota.Listener) error {
	rng := rand.New(rand.NewPCG(seed, 0))
	accounts := make([]*simAccount, len(s.plans))
	for i, plan := range s.plans {
		accounts[i] = &simAccount{id: fmt.Sprint("account-", i), windows: slices.Clone(plan)}
		for j := range plan {
			w, part := &accounts[i].windows[j], rng.Float64()
			w.used, w.resetAt = 80*part, simStart.Unix()+int64((1-part)*float64(60*w.minutes))
		}
	}
	level, current := 0.0, accounts[0]
	for hour := range 24 * days {
		level = s.shape(rng, hour, level)
		gap := func() float64 { return rng.ExpFloat64() / (level * s.perHour) }
		for part := gap(); part < 1; part += gap() {
			at := simStart.Add(time.Duration((float64(hour) + part) * float64(time.Hour)))
			if rng.Float64() >= s.stay || current.full(at.Unix()) {
				free := slices.DeleteFunc(slices.Clone(accounts), func(a *simAccount) bool { return a.full(at.Unix()) })
				if len(free) == 0 {
					continue
				}
				current = free[rng.IntN(len(free))]
			}
			if err := pool.Advance(at, to); err != nil {
				return err
			}
			_, _ = pool.Apply(current.serve(at, rng.ExpFloat64()))
		}
	}
	return pool.Advance(simStart.AddDate(0, 0, days), to)
}
