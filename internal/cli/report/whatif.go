package report

import (
	"math"
	"slices"
	"sync"

	"github.com/quotalog/quotalog/internal/quota/forecast"
)

// WhatIf is what the period's demand would have met with Count more accounts of the plan Add.
type WhatIf struct {
	Add            string `json:"add"`
	Count          int    `json:"count"`
	FailedRequests int64  `json:"failed_requests"`
	OutageSeconds  int64  `json:"outage_seconds"`
}

// minPeriod is the length of the shortest window, and weekPeriod nearly that of the usual long one.
const minPeriod, weekPeriod = 5 * hour, 6 * 24 * hour

var whatIfCounts = []int{-1, 1, 2}

// lostPrices gives, by the hour, what a request that found no account would have cost, going by its model.
func (r *Report) lostPrices(hours []*tally) map[int64]float64 {
	prices := map[int64]float64{}
	for _, h := range hours {
		var usd, failed float64
		for _, model := range r.Models {
			if lost := h.Models[model.ID]; lost != nil && model.Priced > 0 {
				usd += float64(lost.Unserved) * model.CostUSD / float64(model.Priced)
				failed += float64(lost.Unserved)
			}
		}
		if failed > 0 {
			prices[h.From] = usd / failed
		}
	}
	return prices
}

func (r *Report) addWhatIfs(review *forecast.Review, hours []*tally) {
	if r.End-r.Start < minPeriod {
		r.note("There is no what-if for less than %d hours.", minPeriod/hour)
		return
	}
	prices := r.lostPrices(hours)
	replay := review.Replay(func(at int64) float64 { return prices[at/hour*hour] })
	if replay == nil {
		r.note("There is no what-if: no window has moved enough to tell its size.")
		return
	}
	model := replay.Run("", 0)
	failed, seconds := float64(r.failedInOutages()), float64(r.OutageSeconds)
	if math.Abs(model.Failed-failed) > max(model.Failed, failed)/2+0.02*float64(*r.Requests) {
		r.note("There is no what-if: run on the pool as it was, the model fails %s where %s did.",
			requests(int64(model.Failed)), number(int64(failed)))
		return
	}
	if review.Attempts > 1 {
		r.note("Clients seem to retry in an outage, so the what-if takes %.1f failed requests for one turn.", review.Attempts)
	}
	for _, plan := range r.plans() {
		if !replay.Knows(plan) {
			r.note("There is no what-if for the plan %s: its windows have not moved enough to tell their size.", planName(plan))
			continue
		}
		for _, n := range whatIfCounts {
			r.WhatIf = append(r.WhatIf, WhatIf{Add: plan, Count: n})
		}
	}
	var runs sync.WaitGroup
	for i := range r.WhatIf {
		runs.Go(func() {
			w := &r.WhatIf[i]
			other := replay.Run(w.Add, w.Count)
			w.FailedRequests = min(*r.FailedRequests-int64(failed)+adjusted(failed, model.Failed, other.Failed, w.Count), int64(float64(*r.Requests)*review.Attempts))
			w.OutageSeconds = min(adjusted(seconds, model.OutageSeconds, other.OutageSeconds, w.Count), r.End-r.Start)
		})
	}
	runs.Wait()
}

// adjusted applies the model's change to what really happened, which cancels
// most of its error. More accounts never do worse, nor fewer better.
func adjusted(actual, model, other float64, count int) int64 {
	switch {
	case count < 0:
		actual += max(other-model, 0)
	case other < model:
		actual *= other / model
	case other == 0:
		actual = 0 // the model had room to spare even without them
	}
	return int64(math.Round(actual))
}

func (r *Report) plans() (plans []string) {
	for _, a := range r.Accounts {
		plans = append(plans, a.Plan)
	}
	slices.Sort(plans)
	return slices.Compact(plans)
}
