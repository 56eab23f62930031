package forecast

import (
	"cmp"
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// keptSamples is how many samples of a window give its size. They span at least
// as many hours and points, and few enough to follow a change.
const keptSamples = 32

// Model is what is known of the pool. The zero value is empty, and a model
// written as JSON and read back behaves exactly as before.
type Model struct {
	// Now is the time of the newest turn or shift.
	Now int64 `json:"now,omitzero"`
	// Accounts is sorted by id, then seat.
	Accounts []*account `json:"accounts,omitempty"`
	Demand   demand     `json:"demand,omitzero"`
	Prices   prices     `json:"prices,omitempty"`
	Listed   bool       `json:"listed,omitzero"`
	// CountedAt is the time of the newest turn from codex-lb's list of requests.
	CountedAt int64 `json:"counted_at,omitzero"`
	// EmptySince is 0 while an account is available.
	EmptySince int64 `json:"empty_since,omitzero"`
	// Failing is the requests that have found no account since the last that was served.
	Failing streak `json:"failing,omitzero"`

	// span, if not 0, is how long to keep everything, as a [History] needs.
	span          int64
	index         map[seat]*account
	latest        *calendar
	buffer, spare buffer
}

type streak struct {
	Since int64 `json:"since"`
	Count int64 `json:"count"`
}

// noticeLag is how long a pool can be empty before its readings show it.
const noticeLag = 15 * minute

// RecentFailures counts the latest requests that all found no account. They may
// be of an outage that no reading has shown yet.
func (m *Model) RecentFailures(now int64) int64 {
	if now-m.Failing.Since > noticeLag {
		return 0
	}
	return m.Failing.Count
}

type seat struct{ account, seat string }

type account struct {
	// Row has only what a shift reports a change of.
	pool.Row
	Meters []*meter `json:"meters,omitempty"`
	// OwnLimits lists the account's other families. A model of such a name does not use Meters.
	OwnLimits []string `json:"own_limits,omitempty"`
	// Standings is kept by a History only.
	Standings []standing `json:"standings,omitempty"`
}

func (a *account) meter(kind string) *meter {
	for _, m := range a.Meters {
		if m.Kind == kind {
			return m
		}
	}
	return nil
}

func (m *Model) find(id, at string) *account {
	if m.index == nil {
		m.index = make(map[seat]*account, len(m.Accounts))
		for _, a := range m.Accounts {
			m.index[seat{a.Account, a.Seat}] = a
		}
	}
	return m.index[seat{id, at}]
}

// counting reports whether requests come from the store, with their costs and failures.
func (m *Model) counting(now int64) bool { return m.CountedAt != 0 && now-m.CountedAt < Memory }

func (m *Model) slot(at int64) *slot {
	if m.latest != nil && at < m.latest.to {
		m.latest = nil
	}
	return m.Demand.edit(at, max(m.span, Memory)+day)
}

// Busy reports whether the pool has had traffic within the model's memory.
func (m *Model) Busy(now int64) bool {
	return len(m.Demand.Slots) > 0 && now-(m.Demand.First+int64(len(m.Demand.Slots)))*quarter < Memory
}

// Shift takes in a change of an account's standing.
func (m *Model) Shift(s *pool.Shift) {
	m.Now, m.Listed = max(m.Now, s.Time.Unix()), s.Listed
	r := &s.Row
	i, found := slices.BinarySearchFunc(m.Accounts, r, func(a *account, r *pool.Row) int { return pool.CompareSeats(&a.Row, r) })
	switch {
	case s.Gone && found:
		m.Accounts, m.index = slices.Delete(m.Accounts, i, i+1), nil
	case !s.Gone && !found:
		m.Accounts, m.index = slices.Insert(m.Accounts, i, &account{}), nil
	}
	if !s.Gone {
		m.update(m.Accounts[i], r)
	}
	m.noteOutage()
}

func (m *Model) update(a *account, r *pool.Row) {
	if a.Plan != "" && a.Plan != r.Plan { // another plan has other sizes
		a.Meters = nil
	}
	a.Row = pool.Row{
		Account: r.Account, Seat: r.Seat, Name: r.Name, Plan: r.Plan, Family: r.Family,
		State: r.State, ReturnsAt: r.ReturnsAt, HasCredits: r.HasCredits,
	}
	for _, w := range r.Windows {
		if w.Used != nil && a.meter(w.Kind) == nil {
			m.read(a, w.Kind, w.Minutes, *w.Used, w.ResetAt)
		}
	}
}

func (m *Model) noteOutage() {
	empty := len(m.Accounts) > 0 && !slices.ContainsFunc(m.Accounts, func(a *account) bool { return a.Available() })
	switch {
	case empty && m.EmptySince == 0:
		m.EmptySince = m.Now
		if m.Now-m.Failing.Since <= noticeLag {
			m.EmptySince = m.Failing.Since
		}
	case !empty && m.EmptySince != 0:
		m.closeSlots(max(m.EmptySince, m.Now-max(m.span, Memory)), m.Now)
		m.EmptySince, m.Failing = 0, streak{}
	}
}

func (m *Model) closeSlots(from, to int64) {
	for from < to {
		end := min((from/quarter+1)*quarter, to)
		m.slot(from).Closed += uint16(end - from)
		from = end
	}
}

// Loss takes in a request that failed.
func (m *Model) Loss(l *pool.Loss) {
	m.Now = max(m.Now, l.Time.Unix())
	if !l.ForWantOfAccount() {
		return
	}
	m.slot(m.Now).Failed++
	if m.Now-m.Failing.Since > noticeLag {
		m.Failing = streak{Since: m.Now}
	}
	m.Failing.Count++
}

// Turn takes in what a turn used and read, and reports whether it used quota.
func (m *Model) Turn(t *turn.Turn) (served bool) {
	if t.Usage == nil && !slices.ContainsFunc(t.Readings, func(r turn.Reading) bool { return !r.Unchanged }) {
		return false
	}
	m.Now = max(m.Now, t.Time.Unix())
	a := m.find(t.Account, t.Seat)
	if t.Usage != nil {
		if !m.counting(m.Now) {
			m.latest = nil
		}
		m.CountedAt = m.Now
	}
	if a == nil && t.Account != "" { // not of the pool; a deleted account's requests have no id
		return false
	}
	w, by := m.workOf(t)
	served = w != work{} && !turn.HasOwnLimit(t.Model) && (a == nil || !slices.Contains(a.OwnLimits, t.Model))
	if served {
		m.serve(a, w, &by)
	}
	for i := range t.Readings {
		if r := &t.Readings[i]; a != nil && !r.Unchanged {
			m.reading(a, r, t.Stamp().Unix())
		}
	}
	return served
}

// workOf goes by the store's requests. Without those, it counts the reading that
// upstream sends with each turn.
func (m *Model) workOf(t *turn.Turn) (work, source) {
	if u := t.Usage; u != nil {
		by := source{u.KeyID, u.KeyName, t.Model, true}
		switch usd := min(u.CostUSD, maxCost); {
		case usd > 0:
			m.Prices.add(t.Model, m.Now, usd)
			return work{USD: float32(usd)}, by
		case t.Kind == turn.Completion && !t.Prewarm:
			return m.Prices.guess(t.Model, m.Now), by
		default:
			return work{}, by
		}
	}
	ofTurn := func(r turn.Reading) bool { return r.Family == turn.Codex && !r.Polled && !r.FromHeaders }
	if m.Now-m.CountedAt > day && slices.ContainsFunc(t.Readings, ofTurn) {
		return work{Unpriced: 1}, source{}
	}
	return work{}, source{}
}

// maxCost keeps a nonsensical cost from making sums infinite.
const maxCost = 1e6

func (m *Model) serve(a *account, w work, by *source) {
	s := m.slot(m.Now)
	if s.Served == 0 {
		s.Lead = uint16(m.Now % quarter)
	}
	s.Served++
	m.Failing = streak{}
	s.Work.add(w)
	if a != nil {
		for _, window := range a.Meters {
			window.spend(m.Now, w, by)
		}
	}
}

func (m *Model) reading(a *account, r *turn.Reading, stamp int64) {
	if r.Family != turn.Codex {
		if !slices.Contains(a.OwnLimits, r.Family) && len(a.OwnLimits) < maxUsers {
			a.OwnLimits = append(a.OwnLimits, r.Family)
		}
		return
	}
	for _, s := range r.Slots() {
		if s.Window == "" || s.UsedPercent == nil {
			continue
		}
		var minutes, resetAt int64
		if s.Minutes != nil {
			minutes = *s.Minutes
		}
		if s.ResetAt != nil {
			resetAt = *s.ResetAt
		} else if s.ResetAfterSeconds != nil {
			resetAt = stamp + *s.ResetAfterSeconds
		}
		m.read(a, s.Window, minutes, *s.UsedPercent, resetAt)
	}
	// A reading that accounts for both of its slots names all the windows there are.
	told := func(s *turn.Slot) bool { return s.Window != "" || s.Vacant() }
	if told(&r.Primary) && told(&r.Secondary) && r.Primary.Window+r.Secondary.Window != "" {
		for _, w := range a.Meters {
			w.Absent = w.Kind != r.Primary.Window && w.Kind != r.Secondary.Window
		}
	}
}

// usualSeconds has the length of each kind of window, for a reading that gives none.
var usualSeconds = map[string]int64{"5h": 5 * hour, "1d": day, "7d": week, "30d": 30 * day}

func (m *Model) read(a *account, kind string, minutes int64, used float64, resetAt int64) {
	w := a.meter(kind)
	if w == nil {
		w = &meter{Kind: kind, Seconds: usualSeconds[kind]}
		used = min(max(used, 0), 100)
		w.begin(cycle{From: m.Now, Base: used, Used: used, ResetAt: resetAt}, m.Now)
		a.Meters = append(a.Meters, w)
		slices.SortFunc(a.Meters, func(a, b *meter) int { return cmp.Compare(a.Seconds, b.Seconds) })
	}
	if minutes > 0 {
		w.Seconds = min(minutes, 366*day/minute) * minute
	}
	w.Absent = false
	w.read(m.Now, used, resetAt)
	if m.span == 0 {
		w.forget(m.Now-Memory-day, keptSamples, 2)
	} else {
		w.forget(m.Now-m.span-day, maxHistory, maxHistory)
	}
}

// maxHistory bounds the samples and the cycles of a window whose readings jump about.
const maxHistory = 20_000

// calendar gives the one that is in force at a time.
func (m *Model) calendar(now int64) *calendar {
	if m.latest == nil || now < m.latest.to || now >= m.latest.until {
		m.latest = newCalendar(&m.Demand, now, m.counting(now))
	}
	return m.latest
}

// Totals counts the accounts.
func (m *Model) Totals() (t pool.Totals) {
	for _, a := range m.Accounts {
		t.Add(&a.Row)
	}
	return t
}
