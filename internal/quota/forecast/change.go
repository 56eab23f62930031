package forecast

import (
	"cmp"
	"math"
	"slices"
)

// What it takes for a change of size to be clear.
const (
	// changeFactor is above what a change in the mix of models explains.
	changeFactor = 1.25
	// Each side needs this many samples and points.
	eraSamples, eraPoints = 10, 25
	// The former size has to have lasted longer than the new one need, which is to show soon.
	beforeSeconds, afterSeconds = 2 * day, day / 2
)

// era is a time in which a window had one size.
type era struct {
	samples []sample
	evidence
}

// eras gives two if the size has clearly changed, else one. After a cut, every
// sample has too many points; outside use gives them only to some.
func eras(samples []sample, price float64) []era {
	if i := likeliestChange(samples, price); i > 0 {
		before, after := era{samples[:i], weigh(samples[:i], price)}, era{samples[i:], weigh(samples[i:], price)}
		if before.enough(beforeSeconds) && after.enough(afterSeconds) && differ(before, after, price) {
			return []era{before, after}
		}
	}
	return []era{{samples, weigh(samples, price)}}
}

func (e era) enough(seconds uint32) bool {
	return len(e.samples) >= eraSamples && e.size(eraPoints) > 0 && e.samples[len(e.samples)-1].To-e.samples[0].From >= seconds
}

// differ reports whether the sizes are far apart, and most samples of each era lie beyond most of the other's.
func differ(a, b era, price float64) bool {
	if a.rate() > b.rate() {
		a, b = b, a
	}
	return b.rate() >= changeFactor*a.rate() && b.value*a.rate() >= eraPoints &&
		quantile(b.samples, 0.5, price) >= changeFactor*quantile(a.samples, 0.5, price) &&
		quantile(b.samples, 0.25, price) > quantile(a.samples, 0.75, price)
}

func (s sample) rate(price float64) float64 { return float64(s.Points) / s.Work.value(price) }

// quantile gives the points a dollar below which a share of the work was done.
func quantile(samples []sample, share, price float64) float64 {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(a.rate(price), b.rate(price)) })
	left := 0.0
	for _, s := range sorted {
		left += share * s.Work.value(price)
	}
	for _, s := range sorted {
		if left -= s.Work.value(price); left <= 0 {
			return s.rate(price)
		}
	}
	return 0
}

// likeliestChange gives the index that parts the samples into the two most
// different halves, or 0. A sample counts by its work, and as at most twice or
// half the median, so that outside use moves little.
func likeliestChange(samples []sample, price float64) (index int) {
	median := quantile(samples, 0.5, price)
	offset := func(s sample) float64 {
		if value := s.Work.value(price); value > 0 {
			return value * min(max(math.Log2(s.rate(price)/median), -1), 1)
		}
		return 0
	}
	var sum, weight, allSum, allWeight, best float64
	for _, s := range samples {
		allSum += offset(s)
		allWeight += s.Work.value(price)
	}
	for i, s := range samples {
		if rest := allWeight - weight; i >= eraSamples && len(samples)-i >= eraSamples && weight > 0 && rest > 0 {
			gap := sum/weight - (allSum-sum)/rest
			if score := gap * gap * weight * rest; score > best {
				best, index = score, i
			}
		}
		sum += offset(s)
		weight += s.Work.value(price)
	}
	return index
}
