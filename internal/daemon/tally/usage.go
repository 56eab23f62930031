package tally

import (
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// maxCallers bounds the usage table, each row of which is six series.
const maxCallers = 1000

// Unserved gives how many requests failed for want of an account.
func (t Tally) Unserved() (n int64) {
	for _, u := range t.Usage {
		n += u.Unserved
	}
	return n
}

// Usage is what one caller has used.
type Usage struct {
	pool.Counts
	// Unserved counts those of the failed requests that found no account.
	Unserved int64
}

func (t Tally) countUsage(caller pool.Caller, add func(*Usage)) {
	if _, known := t.Usage[caller]; !known && len(t.Usage) >= maxCallers {
		caller = pool.Caller{KeyID: field.Overflow, KeyName: field.Overflow, Client: field.Overflow, Model: field.Overflow}
	}
	u := t.Usage[caller]
	add(&u)
	t.Usage[caller] = u
}

func (t Tally) countLoss(l *pool.Loss) {
	t.countUsage(l.Caller, func(u *Usage) {
		u.AddLoss()
		if l.ForWantOfAccount() {
			u.Unserved++
		}
	})
}

func (t Tally) raiseUsage(floor map[pool.Caller]Usage) {
	for caller, u := range floor {
		if u.Requests > t.Usage[caller].Requests {
			t.Usage[caller] = u
		}
	}
}
