package metrics

import (
	"sync"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// caps bounds the values of each attribute. A value keeps its place for as
// long as it occurs, so that series do not come and go.
type caps struct {
	mu   sync.Mutex
	keys map[string]*capped
}

type capped struct {
	limit                int
	admitted, overflowed map[string]bool
	// overflows counts the values that have been turned away.
	overflows int
}

func newCaps() *caps {
	c := &caps{keys: map[string]*capped{}}
	for _, m := range Instruments() {
		for _, key := range m.Keys {
			c.keys[key] = &capped{limit: Cap(key)}
		}
	}
	return c
}

// apply replaces the values past their caps. Series that thereby meet are
// added if they are counters; of gauges the highest stands.
func (c *caps) apply(all points) map[series]float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	occurring := map[string][]string{field.Family: {turn.Codex}}
	for _, p := range all {
		for i, key := range p.metric.Keys {
			occurring[key] = append(occurring[key], p.values[i])
		}
	}
	for key, k := range c.keys {
		k.admit(occurring[key])
	}

	merged := make(map[series]float64, len(all))
	for _, p := range all {
		for i, key := range p.metric.Keys {
			if c.keys[key].overflowed[p.values[i]] {
				p.values[i] = field.Overflow
			}
		}
		switch before, seen := merged[p.series]; {
		case p.metric.Counter:
			merged[p.series] += p.value
		case !seen || p.value > before:
			merged[p.series] = p.value
		}
	}
	for key, k := range c.keys {
		if key != Attribute {
			merged[series{Overflows, [4]string{key}}] = float64(k.overflows)
		}
	}
	return merged
}

func (k *capped) admit(values []string) {
	admitted, overflowed := map[string]bool{}, map[string]bool{}
	for _, v := range values {
		if k.admitted[v] {
			admitted[v] = true
		}
	}
	for _, v := range values {
		switch {
		case v == "", admitted[v], overflowed[v]:
		case len(admitted) < k.limit:
			admitted[v] = true
		default:
			overflowed[v] = true
			if !k.overflowed[v] {
				k.overflows++
			}
		}
	}
	k.admitted, k.overflowed = admitted, overflowed
}
