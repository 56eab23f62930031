package forecast

import (
	"cmp"
	"slices"
)

// replayStep is how finely a period is run again.
const replayStep = 5 * minute

// Outcome is how a pool bore the demand of a period.
type Outcome struct {
	// Failed counts the requests that met an empty pool.
	Failed        float64
	OutageSeconds float64
}

// Replay runs the period's demand through the pool as it was, or as it might have been.
type Replay struct {
	*Review
	known  peers
	start  supply
	events []event
	steps  []step
}

// step is the demand of a stretch of time, in dollars and in requests a second.
type step struct {
	from, to       int64
	rate, requests float64
}

// event is something that happened to an account whatever the pool's demand.
type event struct {
	at int64
	// account is an index, or everyone.
	account int
	apply   func(*stock)
}

const everyone = -1

// Replay gives nil if no window's size is known. lostPrice gives what the
// requests that failed around a time would have cost each, or 0 for the mean.
func (r *Review) Replay(lostPrice func(at int64) float64) *Replay {
	p := &Replay{Review: r, steps: r.steps(lostPrice)}
	for _, a := range r.Accounts {
		for _, w := range a.Windows {
			if size := w.eras[len(w.eras)-1].size(usablePoints); size > 0 {
				p.known.add(a.Plan, w.meter, size)
			}
		}
	}
	if p.known == nil {
		return nil
	}
	for i := range r.Accounts {
		p.addAccount(i)
	}
	p.addEarlyResets()
	slices.SortStableFunc(p.events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return p
}

func (r *Review) steps(lostPrice func(at int64) float64) (steps []step) {
	demand := r.demand()
	for now := r.from; now < r.to; now = steps[len(steps)-1].to {
		s := demand.at(now / quarter)
		seconds := float64(min(r.to, (now/quarter+1)*quarter) - max(r.from, now/quarter*quarter))
		lost := float64(s.Failed) / r.Attempts * cmp.Or(lostPrice(now), r.price)
		steps = append(steps, step{
			from: now, to: min((now/replayStep+1)*replayStep, r.to),
			rate: (s.Work.value(r.price) + lost) / seconds, requests: (float64(s.Served)*r.Attempts + float64(s.Failed)) / seconds,
		})
	}
	return steps
}

// Knows reports whether the sizes of a plan's windows have been measured.
func (p *Replay) Knows(plan string) bool {
	return slices.ContainsFunc(p.known, func(one peer) bool { return one.plan == plan })
}

func (p *Replay) addAccount(index int) {
	a := &p.Accounts[index]
	on := func(at int64, apply func(*stock)) { p.events = append(p.events, event{at, index, apply}) }
	start := stock{outUntil: never}
	for _, s := range a.account.Standings {
		on(s.From, func(k *stock) {
			if k.endless, k.outUntil = s.Credits, 0; s.Away {
				k.outUntil = never
			}
		})
	}
	for _, w := range a.Windows {
		size := cmp.Or(w.eras[0].size(usablePoints), p.known.size(a.Plan, w.Kind))
		if size == 0 {
			continue
		}
		if i := len(start.tanks); len(w.eras) > 1 {
			later := w.eras[1].size(0)
			on(int64(w.eras[1].samples[0].From), func(k *stock) {
				k.tanks[i].left *= later / size
				k.tanks[i].size = later
			})
		}
		start.tanks = append(start.tanks, w.meter.tankAt(p.from, size))
	}
	if len(a.Windows) == 0 {
		start.tanks = p.known.unused(a.Plan)
	} else {
		w := a.finest()
		size := cmp.Or(w.eras[len(w.eras)-1].size(usablePoints), p.known.size(a.Plan, w.Kind))
		for _, use := range w.outside {
			on(int64(use.To), func(k *stock) {
				if k.settle(int64(use.To)); k.room > 0 {
					k.spend(int64(use.To), min(size*float64(use.Points)/100, k.room))
				}
			})
		}
	}
	p.start = append(p.start, start)
}

// tankAt gives the window as it stood at a time, or when it was first seen.
func (m *meter) tankAt(at int64, size float64) tank {
	t := tank{size: size, left: size, seconds: m.Seconds}
	i := max(slices.IndexFunc(m.Cycles, func(c cycle) bool { return c.end() > at }), 0)
	c := m.Cycles[i]
	if c.end() <= at || c.Base == 0 && c.ResetAt-m.Seconds > at || i > 0 && c.From > at {
		return t
	}
	used := c.Base
	if c.From < at {
		used = c.Used
		for _, s := range append(slices.Clone(m.Samples), m.Open) {
			if from, to := int64(s.From), int64(s.To); to > at && to <= c.end() {
				used -= float64(s.Points) * min(float64(to-at)/float64(to-from), 1)
			}
		}
	}
	t.left, t.resetAt = size*roomLeft(max(used, c.Base)), c.ResetAt
	return t
}

// addEarlyResets adds those that were seen. One that came to half of the pool at
// once would have come to any account.
func (p *Replay) addEarlyResets() {
	renew := func(k *stock) {
		for i := range k.tanks {
			k.tanks[i].left, k.tanks[i].resetAt = k.tanks[i].size, 0
		}
	}
	var resets []event
	for i, a := range p.Accounts {
		if n := len(a.Windows); n > 0 {
			for _, c := range a.Windows[n-1].meter.Cycles {
				if c.EndedAt > p.from {
					resets = append(resets, event{c.EndedAt, i, renew})
				}
			}
		}
	}
	slices.SortStableFunc(resets, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	for len(resets) > 0 {
		together := 1
		for together < len(resets) && resets[together].at-resets[0].at <= quarter {
			together++
		}
		if 2*together > len(p.Accounts) {
			p.events = append(p.events, event{resets[0].at, everyone, renew})
		} else {
			p.events = append(p.events, resets[:together]...)
		}
		resets = resets[together:]
	}
}

// Run gives the outcome with so many more accounts of a plan, unused at the
// start. A count of -1 leaves out the one of that plan that did the most work.
func (p *Replay) Run(plan string, count int) (mean Outcome) {
	for _, turns := range firstTurns {
		o := p.run(plan, count, turns*p.price)
		mean.Failed += o.Failed / float64(len(firstTurns))
		mean.OutageSeconds += o.OutageSeconds / float64(len(firstTurns))
	}
	return mean
}

// A window starts with whichever turn happens to reach the account, and where
// its resets then fall in the day matters. So an outcome is the mean of several
// runs, in which windows start after these many turns' worth of demand.
var firstTurns = [...]float64{0.3, 0.8, 1.5, 3}

func (p *Replay) run(plan string, count int, firstTurn float64) (o Outcome) {
	pool := new(buffer).copy(p.start)
	for range count {
		pool = append(pool, stock{tanks: p.known.unused(plan)})
	}
	for i := range pool {
		pool[i].firstTurn = firstTurn
	}
	without := len(pool)
	if count < 0 {
		without = p.busiest(plan)
	}
	events := p.events
	for _, s := range p.steps {
		for ; len(events) > 0 && events[0].at < s.to; events = events[1:] {
			if e := events[0]; e.account == everyone {
				for i := range pool {
					e.apply(&pool[i])
				}
			} else if e.account != without {
				e.apply(&pool[e.account])
			}
		}
		_, empty := pool.drain(s.from, s.to, s.rate)
		o.OutageSeconds += float64(empty)
		o.Failed += s.requests * float64(empty)
	}
	return o
}

func (p *Replay) busiest(plan string) int {
	best := -1
	for i, a := range p.Accounts {
		if a.Plan == plan && (best < 0 || a.used > p.Accounts[best].used) {
			best = i
		}
	}
	return best
}
