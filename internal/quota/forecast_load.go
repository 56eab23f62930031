package quota

import (
	"slices"

	"github.com/quotalog/quotalog/stages/turn"
)

// outlook is how far the pool's forecast looks ahead, and how much its pace
// remembers, in seconds.
type outlook struct {
	length int64
	memory float64
}

// There are two outlooks, since this hour's traffic says little about the week's.
var outlooks = [...]outlook{{5 * 3600, 1800}, {7 * 24 * 3600, 36 * 3600}}

// covers reports whether a window is too long to reset twice within the outlook.
func (o outlook) covers(c cost) bool { return c.Seconds >= o.length-o.length/20 }

// load is the traffic that an account has carried, across resets and blocks. It
// is counted in turns, since a percent of one plan is not a percent of another.
type load struct {
	watch
	Turns [len(outlooks)]fading `json:"turns"`
	// Costs has the windows that the account had at its latest reading.
	Costs []cost `json:"costs,omitempty"`
}

// cost is how many points of a window some turns used.
type cost struct {
	Kind    string  `json:"kind"`
	Seconds int64   `json:"seconds"`
	Points  float64 `json:"points,omitzero"`
	Turns   float64 `json:"turns,omitzero"`
}

// notePace takes in the reading that l's windows have just been updated with.
func (l *Limit) notePace(r *turn.Reading, at int64) {
	// A refusal's headers tell of usage, but of no turn that ran.
	turns := 1.0
	if r.FromHeaders {
		turns = 0
	}
	pooled := l.Family == turn.Codex
	if pooled {
		l.Load.count(turns, at)
		l.Load.Costs = slices.DeleteFunc(l.Load.Costs, func(c cost) bool { return l.window(c.Kind) == nil })
	}
	for i := range l.Windows {
		w := &l.Windows[i]
		if w.ReadAt != at || w.Used == nil {
			continue
		}
		gain, ok := w.notePace()
		if !pooled {
			continue
		}
		if c := l.Load.cost(w); ok {
			c.add(gain, turns)
		}
	}
}

func (l *Limit) window(kind string) *Window {
	if i := slices.IndexFunc(l.Windows, func(w Window) bool { return w.Kind == kind }); i >= 0 {
		return &l.Windows[i]
	}
	return nil
}

func (l *load) count(turns float64, at int64) {
	if l.From == 0 {
		l.watch = watch{at, at}
	}
	for i, sum := range l.Turns {
		l.Turns[i] = sum.after(at-l.To, 0, outlooks[i].memory) + fading(turns)
	}
	l.To = at
}

// cost finds or adds the cost of w.
func (l *load) cost(w *Window) *cost {
	i := slices.IndexFunc(l.Costs, func(c cost) bool { return c.Kind == w.Kind })
	if i < 0 {
		i, l.Costs = len(l.Costs), append(l.Costs, cost{Kind: w.Kind})
	}
	l.Costs[i].Seconds = w.seconds()
	return &l.Costs[i]
}

func (c *cost) sameKind(other cost) bool { return c.Kind == other.Kind }

// add forgets by use, not by time, so that a cost outlasts a long block.
func (c *cost) add(points, turns float64) {
	c.Points, c.Turns = c.Points+points, c.Turns+turns
	if c.Points > 100 {
		c.Points, c.Turns = c.Points/2, c.Turns/2
	}
}
