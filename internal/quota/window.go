package quota

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// tolerance is how far apart, in seconds, two reports of one reset may be.
const tolerance = 60

// farthestReset is how far ahead, in seconds, a reset can be believed.
const farthestReset = 400 * 24 * 60 * 60

func near(a, b int64) bool { return a != 0 && b != 0 && agree(&a, &b, tolerance) }

// Window is what is known of one quota window. Zero times and lengths are unknown.
type Window struct {
	Kind    string   `json:"kind"`
	Used    *float64 `json:"used,omitzero"`
	Minutes int64    `json:"minutes,omitzero"`
	ResetAt int64    `json:"reset_at,omitzero"`
	ReadAt  int64    `json:"read_at"`
}

func (w *Window) used() float64 {
	if w.Used == nil {
		return 0
	}
	return *w.Used
}

func (w *Window) full() bool { return w.used() >= 100 }

func (w *Window) seconds() int64 { return 60 * cmp.Or(w.Minutes, usualMinutes[w.Kind]) }

// name is the window's kind, unless its length is unusual.
func (w *Window) name() string { return LengthName(w.seconds() / 60) }

// over reports whether the window has reset. One with no known reset has done
// so a whole length after it was read.
func (w *Window) over(now int64) bool { return cmp.Or(w.ResetAt, w.ReadAt+w.seconds()) <= now }

func (w *Window) update(s *turn.Slot, at int64) {
	w.ReadAt = at
	w.Used = cmp.Or(s.UsedPercent, w.Used)
	if s.Minutes != nil && *s.Minutes > 0 && *s.Minutes*60 <= farthestReset {
		w.Minutes = *s.Minutes
	}
	if s.ResetAt != nil && *s.ResetAt > 0 && *s.ResetAt-at <= farthestReset {
		w.ResetAt = *s.ResetAt
	} else if s.ResetAfterSeconds != nil && *s.ResetAfterSeconds <= farthestReset {
		w.ResetAt = at + max(*s.ResetAfterSeconds, 0)
	}
}

// readWindows applies "absent is not replaced", and its two exceptions.
func (l *Limit) readWindows(r *turn.Reading, at time.Time) {
	primary, secondary := kindOf(r.Primary.Minutes), kindOf(r.Secondary.Minutes)
	complete := (primary != "" || secondary != "") && (r.Primary.Vacant() || r.Secondary.Vacant())
	l.dropWindows(func(w Window) bool {
		reported := w.Kind == r.Primary.Window || w.Kind == r.Secondary.Window
		return !reported && (complete || usualMinutes[w.Kind] < usualMinutes[primary])
	})
	slots := r.Slots()
	if r.Primary.Window == r.Secondary.Window && fuller(&r.Primary, &r.Secondary) {
		// Two windows of one kind: the fuller one binds, so it is applied last.
		slices.Reverse(slots[:])
	}
	for _, s := range slots {
		if s.Window == "" {
			continue
		}
		i, found := slices.BinarySearchFunc(l.Windows, s.Window, func(w Window, kind string) int {
			return cmp.Compare(usualMinutes[w.Kind], usualMinutes[kind])
		})
		if !found {
			l.Windows = slices.Insert(l.Windows, i, Window{Kind: s.Window})
		}
		l.Windows[i].update(s, at.Unix())
	}
}

func fuller(a, b *turn.Slot) bool {
	return a.UsedPercent != nil && (b.UsedPercent == nil || *a.UsedPercent >= *b.UsedPercent)
}

func (l *Limit) dropWindows(gone func(Window) bool) { l.Windows = slices.DeleteFunc(l.Windows, gone) }

// expireWindows drops the windows that have reset, and with them upstream's
// word that the limit is reached.
func (l *Limit) expireWindows(now int64) {
	before := len(l.Windows)
	l.dropWindows(func(w Window) bool { return w.over(now) })
	if len(l.Windows) < before && l.binding() == nil {
		l.Reached = false
	}
}

// binding gives the full window that resets last, or nil.
func (l *Limit) binding() *Window {
	var last *Window
	for i := range l.Windows {
		if w := &l.Windows[i]; w.full() && (last == nil || w.ResetAt >= last.ResetAt) {
			last = w
		}
	}
	return last
}
