package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/quota/forecast"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/pool"
)

// Report is the pool over a period. Times are Unix seconds. What is not known is nil.
type Report struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`

	Requests *int64 `json:"requests"`
	// FailedRequests counts those that found no account, and OtherFailures those that got another error.
	FailedRequests *int64 `json:"failed_requests"`
	OtherFailures  *int64 `json:"other_failures"`
	// UnpricedRequests counts the turns that had no cost.
	UnpricedRequests int64 `json:"unpriced_requests"`

	OutageSeconds int64    `json:"outage_seconds"`
	Outages       []Outage `json:"outages"`
	// Silences are the times in which codex-lb recorded nothing.
	Silences []pool.Span `json:"silences"`

	CostByKey    map[string]float64 `json:"cost_by_key"`
	CostByClient map[string]float64 `json:"cost_by_client"`
	CostByModel  map[string]float64 `json:"cost_by_model"`
	Keys         []Share            `json:"keys"`
	Clients      []Share            `json:"clients"`
	Models       []Share            `json:"models"`

	Accounts []Account `json:"accounts"`
	WhatIf   []WhatIf  `json:"what_if"`
	// Notes say, in words, what the report cannot know.
	Notes []string `json:"notes"`
}

// Outage is a time in which no account was available.
type Outage struct {
	pool.Span
	FailedRequests *int64 `json:"failed_requests"`
}

// Share is what one API key, client or model used. ID is empty for requests that had none.
type Share struct {
	ID string `json:"id"`
	use
}

// Account is one account over the period. Its maps are by the kind of window.
type Account struct {
	ID   string `json:"account_id"`
	Seat string `json:"seat"`
	Name string `json:"account_name,omitzero"`
	Plan string `json:"plan_type"`

	BlockedSeconds int64 `json:"blocked_seconds"`
	PausedSeconds  int64 `json:"paused_seconds"`

	SizeUSD map[string]float64 `json:"size_usd"`
	// UnusedShare is the mean share of a window that was left when it reset.
	UnusedShare  map[string]float64 `json:"unused_share"`
	OutsideShare *float64           `json:"outside_share"`
	SizeChanges  []SizeChange       `json:"size_changes"`

	// kinds lists its windows, from the shortest to the longest.
	kinds []string
}

// SizeChange is a window whose size has clearly changed.
type SizeChange struct {
	Window  string  `json:"window"`
	At      int64   `json:"at"`
	FromUSD float64 `json:"from_usd"`
	ToUSD   float64 `json:"to_usd"`
}

// Build gives the report from an instant, rounded down to the hour, up to now.
// s has to be the state of a chain with [Stages], whose log time is now.
func Build(s *state.State, since, now time.Time) *Report {
	l := ledgerIn(s)
	asked := since.Unix() / hour * hour
	r := &Report{
		Start: min(max(asked, l.First), now.Unix()), End: now.Unix(),
		Outages: []Outage{}, Silences: []pool.Span{}, Accounts: []Account{}, WhatIf: []WhatIf{}, Notes: []string{},
	}
	review := l.History.Review(r.Start, r.End)
	for _, span := range review.Outages {
		r.Outages = append(r.Outages, Outage{Span: span})
		r.OutageSeconds += span.To - span.From
	}
	for _, a := range review.Accounts {
		r.Accounts = append(r.Accounts, accountOf(&a))
	}
	r.explainPeriod(l, asked)
	first, _ := slices.BinarySearchFunc(l.Hours, asked, func(h *tally, from int64) int { return cmp.Compare(h.From, from) })
	r.addUses(l.Hours[first:])
	if l.Heard == 0 && !l.History.Listed {
		r.note("Without codex-lb's store there are no requests, costs, sizes or what-ifs, and the pool is only the accounts that the logs show.")
		return r
	}
	r.countRequests(l.Hours[first:])
	r.addWhatIfs(review, l.Hours[first:])
	r.explainGaps(l)
	return r
}

func accountOf(a *forecast.AccountReview) Account {
	account := Account{
		ID: a.Account, Seat: a.Seat, Name: a.Name, Plan: a.Plan,
		BlockedSeconds: a.Seconds[pool.Blocked] + a.Seconds[pool.Full], PausedSeconds: a.Seconds[pool.Paused],
		SizeUSD: map[string]float64{}, UnusedShare: map[string]float64{}, SizeChanges: []SizeChange{},
	}
	if a.Outside != nil {
		account.OutsideShare = new(thousandths(*a.Outside))
	}
	for _, w := range a.Windows {
		account.kinds = append(account.kinds, w.Kind)
		if w.SizeUSD != 0 {
			account.SizeUSD[w.Kind] = w.SizeUSD
		}
		if w.Resets > 0 {
			account.UnusedShare[w.Kind] = thousandths(w.Unused)
		}
		if w.ChangedAt != 0 {
			account.SizeChanges = append(account.SizeChanges, SizeChange{w.Kind, w.ChangedAt, w.FormerUSD, w.SizeUSD})
		}
	}
	return account
}

func thousandths(share float64) float64 { return math.Round(1000*share) / 1000 }

func (r *Report) addUses(hours []*tally) {
	r.Keys, r.CostByKey = shares(hours, func(h *tally) uses { return h.Keys })
	r.Clients, r.CostByClient = shares(hours, func(h *tally) uses { return h.Clients })
	r.Models, r.CostByModel = shares(hours, func(h *tally) uses { return h.Models })
}

// shares adds the hours up, and gives the heaviest first.
func shares(hours []*tally, of func(*tally) uses) (list []Share, costs map[string]float64) {
	all := uses{}
	for _, h := range hours {
		for id, u := range of(h) {
			all.add(id, *u, math.MaxInt)
		}
	}
	list, costs = []Share{}, map[string]float64{}
	for id := range maps.Keys(all) {
		if list = append(list, Share{id, *all[id]}); all[id].CostUSD > 0 {
			costs[id] = all[id].CostUSD
		}
	}
	slices.SortFunc(list, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.CostUSD, a.CostUSD), cmp.Compare(b.Requests, a.Requests), strings.Compare(a.ID, b.ID))
	})
	return list, costs
}

// countRequests also gives each outage the failures of the minutes that it touches.
func (r *Report) countRequests(hours []*tally) {
	var all, failed, unserved int64
	for i := range r.Outages {
		r.Outages[i].FailedRequests = new(int64(0))
	}
	outages := r.Outages
	for _, h := range hours {
		failed += h.Failed
		r.UnpricedRequests += h.Unpriced
		for i, n := range h.Unserved {
			unserved += n
			from := h.From + int64(i)*minute
			for len(outages) > 0 && outages[0].To < from {
				outages = outages[1:]
			}
			if len(outages) > 0 && outages[0].From < from+minute {
				*outages[0].FailedRequests += n
			}
		}
	}
	for _, key := range r.Keys {
		all += key.Requests
	}
	r.Requests, r.FailedRequests, r.OtherFailures = &all, &unserved, new(failed-unserved)
}

// failedInOutages leaves out the requests that found no account although the pool had one.
func (r *Report) failedInOutages() (n int64) {
	for _, o := range r.Outages {
		n += *o.FailedRequests
	}
	return n
}
