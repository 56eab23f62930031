package forecast

import "slices"

// peers has the mean sizes of windows, which stand in where an account's own is not known.
type peers []peer

type peer struct {
	// plan is anyPlan for the mean over all.
	plan, kind string
	seconds    int64
	sum, count float64
}

const anyPlan = "*"

func (p peers) index(plan, kind string) int {
	return slices.IndexFunc(p, func(one peer) bool { return one.plan == plan && one.kind == kind })
}

func (p *peers) add(plan string, m *meter, size float64) {
	for _, plan := range [...]string{plan, anyPlan} {
		i := p.index(plan, m.Kind)
		if i < 0 {
			i, *p = len(*p), append(*p, peer{plan: plan, kind: m.Kind, seconds: m.Seconds})
		}
		(*p)[i].sum += size
		(*p)[i].count++
	}
}

// size gives the mean for the plan, else for the pool, else 0.
func (p peers) size(plan, kind string) float64 {
	for _, plan := range [...]string{plan, anyPlan} {
		if i := p.index(plan, kind); i >= 0 {
			return p[i].sum / p[i].count
		}
	}
	return 0
}

// unused gives the windows of a new account of the plan, else of an average one.
func (p peers) unused(plan string) (tanks []tank) {
	for _, one := range p {
		if one.plan == plan {
			size := one.sum / one.count
			tanks = append(tanks, tank{size: size, left: size, seconds: one.seconds})
		}
	}
	if tanks == nil && plan != anyPlan {
		return p.unused(anyPlan)
	}
	return tanks
}
