package forecast

import "math"

const (
	// A window's size serves the forecast from a few points on, and is shown from more.
	usablePoints = 4
	shownPoints  = 10
	// minTurns keeps one jump of the reading from being a size.
	minTurns = 5
	// A sample holds outside use if it has this many times the points that its
	// work explains, and half a point more. Models differ by less.
	outsideFactor = 1.5
	// spell is how many samples back a late reading's work is looked for.
	spell = 3
	// A turn with no cost may be of a model that is this many times dearer than the rest.
	unpricedFactor = 3
)

// evidence adds samples up.
type evidence struct {
	// value, usd and points are of the samples that hold no outside use.
	value, usd, points, turns float64
	allValue, allPoints       float64
}

// size gives what the whole window holds, or 0 on fewer than so many points.
func (e evidence) size(points float64) float64 {
	if e.points < points || e.turns < minTurns {
		return 0
	}
	return 100 * e.value / e.points
}

// sizeUSD gives the size to three digits, or 0 if that would be a guess.
func (e evidence) sizeUSD() float64 {
	size := e.size(shownPoints)
	if size == 0 || e.usd < e.value/4 {
		return 0
	}
	scale := math.Pow(10, 2-math.Floor(math.Log10(size)))
	return math.Round(math.Round(size*scale)/scale*1e6) / 1e6
}

// outside gives the share of the points that no work explains.
func (e evidence) outside() float64 {
	if e.value == 0 {
		return 1
	}
	return max(1-e.allValue*e.points/e.value/e.allPoints, 0)
}

func (e *evidence) add(s sample, price float64, outside bool) {
	value := s.Work.value(price)
	e.allValue += value
	e.allPoints += float64(s.Points)
	if !outside {
		e.value += value
		e.turns += value / price
		e.usd += float64(s.Work.USD)
		e.points += float64(s.Points)
	}
}

// rate gives the points a dollar.
func (e evidence) rate() float64 {
	if e.value == 0 {
		return 0
	}
	return e.points / e.value
}

// holdsOutside reports whether sample i has more points than work explains, at
// so many points a dollar. Readings lag or lead their turns, so it may owe
// points to work that its neighbours had none for. A lag carries through a spell of work.
func holdsOutside(samples []sample, i int, rate, price float64) bool {
	s := samples[i]
	excess := float64(s.Points) - 0.5 - outsideFactor*rate*s.Work.value(unpricedFactor*price)
	if excess <= 0 {
		return false
	}
	lacks := func(j int) float64 { return rate*samples[j].Work.value(price) - float64(samples[j].Points) }
	var owed, carried float64
	for j := i - 1; j >= max(i-spell, 0) && samples[j].To == samples[j+1].From; j-- {
		carried += lacks(j)
		owed = max(owed, carried)
	}
	if i+1 < len(samples) && samples[i+1].From == s.To {
		owed += max(lacks(i+1), 0)
	}
	return excess > owed
}

// weigh finds the samples that agree on a size. Outside use only ever adds
// points, so it drops those with too many until the rest stand. Its first guess
// counts each sample by its work, of which outside use has little.
func weigh(samples []sample, price float64) (e evidence) {
	var values, sizes float64
	for _, s := range samples {
		value := s.Work.value(price)
		values += value
		sizes += value * value / float64(s.Points)
	}
	rate := 0.0
	if sizes > 0 {
		rate = values / sizes
	}
	for range 8 {
		e = evidence{}
		for i, s := range samples {
			e.add(s, price, holdsOutside(samples, i, rate, price))
		}
		if math.Abs(e.rate()-rate) <= rate/50 {
			break
		}
		rate = e.rate()
	}
	return e
}

// since gives the samples that start at a time or later.
func since(samples []sample, from int64) []sample {
	for len(samples) > 0 && int64(samples[0].From) < from {
		samples = samples[1:]
	}
	return samples
}

// evidence weighs the meter's samples, with the open one.
func (m *meter) evidence(c *calendar) evidence {
	if m.sumsFor != c {
		m.sums, m.sumsFor = weigh(since(m.Samples, c.from), c.price), c
	}
	e := m.sums
	if m.Open.Points > 0 && int64(m.Open.From) >= c.from {
		outside := e.points >= usablePoints && holdsOutside([]sample{m.Open}, 0, e.rate(), c.price)
		e.add(m.Open, c.price, outside)
	}
	return e
}
