package forecast

import (
	"cmp"
	"math"
	"slices"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// maxUsers bounds the keys, and the models, that a fill tells apart.
const maxUsers = 32

// modelNoise is the share of a window by which a change in the mix of models can put its costs off.
const modelNoise = 0.1

// source is who sent a turn. Only the store knows the key.
type source struct {
	keyID, keyName, model string
	// counted marks a turn from codex-lb's full list of requests.
	counted bool
}

// fill is who has used a window since From, when Base points of it were gone.
type fill struct {
	From   int64   `json:"from,omitzero"`
	Base   float64 `json:"base,omitzero"`
	All    work    `json:"all,omitzero"`
	Keys   users   `json:"keys,omitempty"`
	Models users   `json:"models,omitempty"`
}

type user struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	work
}

type users []user

func (f *fill) add(w work, by *source) {
	if by.counted {
		f.All.add(w)
		f.Keys.add(by.keyID, by.keyName, w)
		f.Models.add(by.model, "", w)
	}
}

// add makes room by dropping the lightest user, since only the heaviest is wanted.
func (u *users) add(id, name string, w work) {
	if id == "" {
		return
	}
	for i := range *u {
		if one := &(*u)[i]; one.ID == id {
			one.Name = name
			one.add(w)
			return
		}
	}
	if len(*u) == maxUsers {
		lightest := slices.MinFunc(*u, byValue(nominalPrice))
		*u = slices.DeleteFunc(*u, func(one user) bool { return one.ID == lightest.ID })
	}
	*u = append(*u, user{id, name, w})
}

func byValue(price float64) func(a, b user) int {
	return func(a, b user) int { return cmp.Compare(a.value(price), b.value(price)) }
}

// Cause says what filled the window of a row's quota block. It gives nil
// without the store, or if most of the window was gone when it was first seen.
func (m *Model) Cause(r *pool.Row, now int64) *pool.Cause {
	a := m.find(r.Account, r.Seat)
	if a == nil || !m.counting(now) || r.Family != a.Family || r.Block == nil || r.Block.Reason != pool.ReasonQuota {
		return nil
	}
	i := slices.IndexFunc(r.Windows, func(w pool.Window) bool { return w.Name == r.Block.Window })
	if i < 0 {
		return nil
	}
	if w := a.meter(r.Windows[i].Kind); w != nil {
		return w.cause(m.calendar(now))
	}
	return nil
}

func (m *meter) cause(c *calendar) *pool.Cause {
	f := &m.Fill
	seen := m.current().Used - f.Base
	if seen < 50 {
		return nil
	}
	var cause pool.Cause
	inside, all := 1.0, f.All.value(c.price)
	if e := m.evidence(c); all == 0 {
		cause.OutsidePercent = new(100.0)
	} else if e.points >= shownPoints {
		samples := append(slices.Clone(since(m.Samples, f.From)), m.Open)
		for _, use := range outsideUse(samples, e.rate(), c.price) {
			inside = max(inside-float64(use.Points)/seen, 0)
		}
		// The samples may not reach back to the cycle's start, but its total does.
		if explained := all * e.rate() / seen; explained < 1-modelNoise {
			inside = min(inside, explained)
		}
		cause.OutsidePercent = new(math.Round(100 * (1 - inside)))
	}
	if len(f.Keys) > 0 {
		top := slices.MaxFunc(f.Keys, byValue(c.price))
		if name := cmp.Or(top.Name, top.ID); field.Name.Allows(name) {
			cause.TopKey, cause.TopKeyPercent = name, math.Round(100*inside*top.value(c.price)/all)
		}
	}
	if len(f.Models) > 0 {
		cause.TopModel = slices.MaxFunc(f.Models, byValue(c.price)).ID
	}
	return &cause
}

// outsideUse gives the samples that hold outside use, with only its points.
func outsideUse(samples []sample, rate, price float64) (uses []sample) {
	for i, s := range samples {
		if holdsOutside(samples, i, rate, price) {
			uses = append(uses, sample{From: s.From, To: s.To, Points: s.Points - float32(rate*s.Work.value(price))})
		}
	}
	return uses
}
