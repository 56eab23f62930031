package forecast

import (
	"slices"

	"github.com/quotalog/quotalog/stages/field"
)

// prices has what the turns of each model cost today and yesterday, to stand in for a cost that is missing.
type prices []price

type price struct {
	Model string `json:"model"`
	// Day is counted from 1970. USD and Turns have that day, then the one before.
	Day   int64      `json:"day"`
	USD   [2]float64 `json:"usd"`
	Turns [2]float64 `json:"turns"`
}

// of gives a model's price as of now, or nil.
func (p prices) of(model string, now int64) *price {
	i := slices.IndexFunc(p, func(one price) bool { return one.Model == model })
	if i < 0 {
		return nil
	}
	one := &p[i]
	switch today := now / day; today - one.Day {
	case 0:
	case 1:
		one.Day, one.USD, one.Turns = today, [2]float64{0, one.USD[0]}, [2]float64{0, one.Turns[0]}
	default:
		*one = price{Model: model, Day: today}
	}
	return one
}

func (p *prices) add(model string, now int64, usd float64) {
	one := p.of(model, now)
	if one == nil {
		*p = slices.DeleteFunc(*p, func(old price) bool { return old.Day < now/day-1 })
		if len(*p) == field.MaxModels {
			return
		}
		*p = append(*p, price{Model: model, Day: now / day})
		one = &(*p)[len(*p)-1]
	}
	one.USD[0] += usd
	one.Turns[0]++
}

// guess gives the work of a turn that had no cost.
func (p prices) guess(model string, now int64) work {
	if one := p.of(model, now); one != nil && one.Turns[0]+one.Turns[1] >= minTurns {
		return work{USD: float32((one.USD[0] + one.USD[1]) / (one.Turns[0] + one.Turns[1]))}
	}
	return work{Unpriced: 1}
}
