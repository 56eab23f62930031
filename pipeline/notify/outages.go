package notify

import (
	"time"

	"github.com/quotalog/quotalog/stages/pool"
)

const (
	// An outage is short if it ends within shortOutage, as after a throttle, and
	// a repeat if another short one ended less than repeatWithin before it.
	shortOutage, repeatWithin = 2 * time.Minute, 30 * time.Minute
	// lowAfter is more than the time for which an outage leaves the pool's state low.
	lowAfter = 20 * time.Minute
)

// outages keeps throttles that empty the pool again and again from sending two messages each.
type outages struct {
	// began is zero while the pool is not empty. shortEnded is the end of the last short outage.
	began, shortEnded time.Time
	// muted says that the present outage, or else the last one, is not told.
	muted bool
}

// mutes follows the pool, and reports whether its state is only due to a repeat of a short outage.
func (o *outages) mutes(totals pool.Totals, now time.Time) bool {
	if totals.State != pool.Empty {
		if !o.began.IsZero() && now.Sub(o.began) <= shortOutage {
			o.shortEnded = now
		}
		o.began = time.Time{}
		return o.muted && totals.State == pool.Low && now.Sub(o.shortEnded) < lowAfter
	}
	if o.began.IsZero() {
		o.began, o.muted = now, now.Sub(o.shortEnded) < repeatWithin
	}
	limit := o.began.Add(shortOutage)
	o.muted = o.muted && totals.NextResetAt != 0 && totals.NextResetAt <= limit.Unix() && now.Before(limit)
	return o.muted
}
