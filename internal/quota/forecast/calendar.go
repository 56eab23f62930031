package forecast

import "math"

// How much the calendar trusts what it has seen. docs/forecast.md says how these were chosen.
const (
	// hourPrior is the hours of average traffic that each hour of the day starts with.
	hourPrior = 0.1
	// dayPrior is the hours of usual traffic that each part of the week starts with.
	dayPrior = 1.0
	// dayReach is how many hours to each side are the same part of the week.
	dayReach = 8
	// The level of traffic is that of the last days, which lose half their weight in levelLife.
	levelLife = 3.0 * day
	// The surge is that of the last minutes, which lose half their weight in
	// surgeLife. Half of it is gone after surgeFade.
	surgeLife = 20.0 * minute
	surgeFade = 45.0 * minute
	// idleWeight is the share of the mean demand with which an idle hour counts in a window's pace.
	idleWeight = 0.1
)

const hoursOfWeek = week / hour

// calendar is the demand to expect in each hour of the week, from the whole
// hours before it was made. It knows no time zone and no weekend: it finds them.
type calendar struct {
	// from and to bound the hours that it rests on.
	from, to int64
	// until is when the next calendar is due.
	until int64
	// price is the mean cost of a turn.
	price float64
	// perFailure is the demand that one failed request stands for. It is 0 if
	// failures are not known, and then an outage tells nothing about demand.
	perFailure float64
	// rates is in dollars a second, and mean is their mean.
	rates [hoursOfWeek]float64
	mean  float64
	// before has the sum of the weights of the week's earlier hours. See expected.
	before [hoursOfWeek + 1]float64
}

// traffic is some demand, and the seconds over which it was watched.
type traffic struct{ value, seconds float64 }

func (t *traffic) add(more traffic, weight float64) {
	t.value += weight * more.value
	t.seconds += weight * more.seconds
}

// seen gives the demand of slot n, as far as it lies between start and now.
func (c *calendar) seen(d *demand, n, start, now int64) traffic {
	s := d.at(n)
	t := traffic{s.Work.value(c.price), float64(min(now, (n+1)*quarter) - max(start, n*quarter))}
	if c.perFailure > 0 {
		t.value += float64(s.Failed) * c.perFailure
	} else {
		t.seconds -= float64(s.Closed)
	}
	t.seconds = max(t.seconds, 0)
	return t
}

func newCalendar(d *demand, now int64, counting bool) *calendar {
	step := int64(6 * hour)
	if start := d.start(now/step*step - Memory); start == 0 || now/step*step-start < 2*day {
		step = hour // a young calendar has much to learn from each
	}
	c := &calendar{to: now / step * step}
	c.from, c.until = c.to-Memory, c.to+step
	start := d.start(c.from)
	if start == 0 || start >= c.to {
		c.price = nominalPrice
		return c.summed()
	}
	first, end := start/quarter, c.to/quarter
	c.price = d.price(first, end)
	if counting {
		c.perFailure = c.price / d.attempts(first, end)
	}
	hours := make([]traffic, c.to/hour-start/hour)
	for n := first; n < end; n++ {
		hours[n*quarter/hour-start/hour].add(c.seen(d, n, start, c.to), 1)
	}
	c.fit(hours, int(start/hour%hoursOfWeek))
	return c.summed()
}

func (c *calendar) summed() *calendar {
	for h, rate := range c.rates {
		weight := 1.0
		if c.mean > 0 {
			weight = idleWeight + rate/c.mean
		}
		c.before[h+1] = c.before[h] + weight
	}
	return c
}

// expected is a clock that runs as fast as the pool is usually busy.
func (c *calendar) expected(at int64) float64 {
	at = max(at, 0)
	h, part := at%week/hour, float64(at%hour)/hour
	return float64(at/week)*c.before[hoursOfWeek] + c.before[h] + part*(c.before[h+1]-c.before[h])
}

// fit takes the rate of an hour for the product of three things: its hour of the
// day, its part of the week, and the recent level. first is the hour of the week of hours[0].
func (c *calendar) fit(hours []traffic, first int) {
	var all traffic
	var daily [24]traffic
	var weekly [hoursOfWeek]traffic
	for i, t := range hours {
		all.add(t, 1)
		daily[(first+i)%24].add(t, 1)
		weekly[(first+i)%hoursOfWeek].add(t, 1)
	}
	if all.value == 0 || all.seconds == 0 {
		return
	}
	hourly := all.value / all.seconds * hour
	var shape [24]float64
	for h, t := range daily {
		shape[h] = (t.value + hourPrior*hourly) / (t.seconds + hourPrior*hour)
	}
	for h := range c.rates {
		seen, usual := dayPrior*hourly, dayPrior*hourly
		for offset := 1 - dayReach; offset < dayReach; offset++ {
			near, weight := (h+offset+hoursOfWeek)%hoursOfWeek, 1-math.Abs(float64(offset))/float64(dayReach)
			seen += weight * weekly[near].value
			usual += weight * weekly[near].seconds * shape[near%24]
		}
		c.rates[h] = shape[h%24] * seen / usual
	}
	seen, usual, fade := 0.0, 0.0, math.Exp2(-hour/levelLife)
	for i, t := range hours {
		seen = seen*fade + t.value
		usual = usual*fade + t.seconds*c.rates[(first+i)%hoursOfWeek]
	}
	level := (seen + hourly) / (usual + hourly)
	for h := range c.rates {
		c.rates[h] *= level
		c.mean += c.rates[h] / hoursOfWeek
	}
}

func (c *calendar) rate(at int64) float64 { return c.rates[uint64(at)/hour%hoursOfWeek] }

// outlook is the demand to expect from now on: the calendar's, and a surge that fades.
type outlook struct {
	*calendar
	now int64
	// surge is the recent demand over the usual. floor is added to both, so that
	// traffic at an hour that usually has none is a finite surge.
	surge, floor float64
	// flat says that there is no calendar yet, so the recent rate is all there is.
	flat bool
}

func (c *calendar) outlook(d *demand, start, now int64) outlook {
	var recent traffic
	usual := 0.0
	for n := max(start, now-2*hour) / quarter; n*quarter < now; n++ {
		t, weight := c.seen(d, n, start, now), math.Exp2(float64(min((n+1)*quarter, now)-now)/surgeLife)
		recent.add(t, weight)
		usual += weight * t.seconds * c.rate(n*quarter)
	}
	o := outlook{calendar: c, now: now, surge: 1, floor: c.mean / 4}
	switch {
	case recent.seconds == 0:
	case c.to-start < hour/2 || c.mean == 0:
		o.flat, o.floor = true, recent.value/recent.seconds
	default:
		// A few seconds after an outage are no surge.
		prior := (c.rate(now) + o.floor) * 5 * minute
		o.surge = (recent.value + o.floor*recent.seconds + prior) / (usual + o.floor*recent.seconds + prior)
	}
	return o
}

// rate gives the dollars a second to expect at a time.
func (o *outlook) rate(at int64) float64 {
	switch {
	case o.flat:
		return o.floor
	case float64(at-o.now) > 8*surgeFade:
		return o.calendar.rate(at)
	}
	surge := 1 + (o.surge-1)*math.Exp2(float64(o.now-at)/surgeFade)
	return max((o.calendar.rate(at)+o.floor)*surge-o.floor, 0)
}
