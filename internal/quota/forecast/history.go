package forecast

import (
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
)

// History is a model that keeps all it has seen for some time, to tell of the past.
type History struct {
	Model
	// Outages are the times in which no account was available, but for one that goes on.
	Outages []pool.Span `json:"outages,omitempty"`
}

// standing is an account's state from a time on.
type standing struct {
	From  int64      `json:"from"`
	State pool.State `json:"state"`
	// Away marks an account that is out for another reason than its windows.
	Away    bool `json:"away,omitzero"`
	Credits bool `json:"credits,omitzero"`
}

// Keep sets for how many seconds h keeps what it sees, at least [Memory]. Call it before any other method.
func (h *History) Keep(seconds int64) { h.span = max(seconds, Memory) }

// Shift takes in a change of an account's standing.
func (h *History) Shift(s *pool.Shift) {
	emptySince := h.EmptySince
	h.Model.Shift(s)
	old := h.Now - h.span - day
	if emptySince != 0 && h.EmptySince == 0 && emptySince < h.Now {
		h.Outages = append(h.Outages, pool.Span{From: emptySince, To: h.Now})
		for h.Outages[0].To < old {
			h.Outages = h.Outages[1:]
		}
	}
	r := &s.Row
	a := h.find(r.Account, r.Seat)
	if a == nil {
		return
	}
	now := standing{State: r.State, Credits: r.HasCredits}
	now.Away = r.State == pool.Paused || r.State == pool.Benched || r.Block != nil && r.Block.Reason != pool.ReasonQuota
	if n := len(a.Standings); n > 0 {
		if now.From = a.Standings[n-1].From; now == a.Standings[n-1] {
			return
		}
	}
	now.From = h.Now
	a.Standings = append(a.Standings, now)
	for len(a.Standings) > maxHistory || len(a.Standings) > 1 && a.Standings[1].From < old {
		a.Standings = a.Standings[1:]
	}
}

// Review is the pool over a period that ends at the history's present.
type Review struct {
	// Outages are cut to the period.
	Outages  []pool.Span
	Accounts []AccountReview
	// Attempts is how many failed requests stood for one turn. It is over 1 if clients retried.
	Attempts float64

	history  *History
	from, to int64
	price    float64
}

// AccountReview is one account over a period.
type AccountReview struct {
	Account, Seat, Name, Plan string
	// Seconds is the time in each state.
	Seconds map[pool.State]int64
	// Outside is the share of its use that did not pass codex-lb, if that is known.
	Outside *float64
	// Windows goes from the shortest to the longest.
	Windows []WindowReview

	account *account
	// used is the work that it did, as far as samples tell.
	used float64
}

// WindowReview is one window over a period.
type WindowReview struct {
	Kind string
	// SizeUSD is the present size, or 0 if it is not known.
	SizeUSD float64
	// Resets counts those that came when due, and Unused is the mean share that they found left.
	Resets int
	Unused float64
	// ChangedAt, if not 0, is when the size clearly changed from FormerUSD.
	ChangedAt int64
	FormerUSD float64

	meter *meter
	// eras are the times of one size each, and outside the use in the period that did not pass codex-lb.
	eras    []era
	outside []sample
	points  float64
}

// Review tells of the time from one instant to the present.
func (h *History) Review(from, now int64) *Review {
	r := &Review{history: h, from: from, to: now}
	outages := h.Outages
	if h.EmptySince != 0 {
		outages = append(slices.Clone(outages), pool.Span{From: h.EmptySince, To: now})
	}
	for _, o := range outages {
		if o.To > from {
			r.Outages = append(r.Outages, pool.Span{From: max(o.From, from), To: o.To})
		}
	}
	first, end := min(from, now-Memory)/quarter, now/quarter+1
	r.price, r.Attempts = h.Demand.price(first, end), r.demand().attempts(first, end)
	for _, a := range h.Accounts {
		r.Accounts = append(r.Accounts, r.account(a))
	}
	return r
}

// demand gives the history's demand, with an outage that goes on.
func (r *Review) demand() *demand {
	m := Model{Demand: r.history.Demand, span: r.history.span}
	if since := r.history.EmptySince; since != 0 {
		m.Demand.Slots = slices.Clone(m.Demand.Slots)
		m.closeSlots(max(since, r.to-m.span), r.to)
	}
	return &m.Demand
}

func (r *Review) account(a *account) AccountReview {
	review := AccountReview{Account: a.Account, Seat: a.Seat, Name: a.Name, Plan: a.Plan, Seconds: map[pool.State]int64{}, account: a}
	for i, s := range a.Standings {
		end := r.to
		if i+1 < len(a.Standings) {
			end = a.Standings[i+1].From
		}
		review.Seconds[s.State] += max(end-max(s.From, r.from), 0)
	}
	for _, m := range a.Meters {
		if !m.Absent {
			review.Windows = append(review.Windows, r.window(m))
		}
	}
	if w := review.finest(); w != nil {
		for _, s := range since(w.meter.Samples, r.from) {
			review.used += s.Work.value(r.price)
		}
		if r.history.counting(r.to) && w.points >= shownPoints {
			review.Outside = new(0.0)
			for _, s := range w.outside {
				*review.Outside += float64(s.Points) / w.points
			}
		}
	}
	return review
}

// finest gives the window that has moved most, whose readings tell most.
func (a *AccountReview) finest() (finest *WindowReview) {
	for i := range a.Windows {
		if w := &a.Windows[i]; finest == nil || w.points > finest.points {
			finest = w
		}
	}
	return finest
}

func (r *Review) window(m *meter) WindowReview {
	w := WindowReview{Kind: m.Kind, meter: m}
	for _, c := range m.Cycles {
		if c.Used > 0 && c.EndedAt == 0 && c.over(r.to) && c.ResetAt > r.from {
			w.Resets++
			w.Unused += (1 - c.Used/100 - w.Unused) / float64(w.Resets)
		}
	}
	samples := slices.Clone(m.Samples)
	if m.Open.Points > 0 {
		samples = append(samples, m.Open)
	}
	w.eras = eras(since(samples, min(r.from, r.to-Memory)), r.price)
	for _, e := range w.eras {
		recent := since(e.samples, r.from)
		w.outside = append(w.outside, outsideUse(recent, e.rate(), r.price)...)
		for _, s := range recent {
			w.points += float64(s.Points)
		}
	}
	last := w.eras[len(w.eras)-1]
	if w.SizeUSD = last.sizeUSD(); len(w.eras) > 1 && w.SizeUSD > 0 && w.eras[0].sizeUSD() > 0 {
		w.ChangedAt, w.FormerUSD = int64(last.samples[0].From), w.eras[0].sizeUSD()
	}
	return w
}
