package quota

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/turn"
)

// tolerance is how far apart, in seconds, two reports of one reset may be.
const tolerance = 60

// Accounts are refused from nearlyFull percent on, and concurrent readings differ by up to jitter points.
const nearlyFull, jitter = 95, 5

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
	// Peak is the highest reading of this cycle.
	Peak float64 `json:"peak,omitzero"`
	// Served marks a full window in spite of which a turn has run. Only a refusal blocks it again.
	Served bool `json:"served,omitzero"`
	// Disproved hides such a window until its next reading.
	Disproved bool `json:"disproved,omitzero"`
}

func (w *Window) used() float64 {
	if w.Used == nil {
		return 0
	}
	return *w.Used
}

func (w *Window) full() bool { return w.used() >= 100 }

func (w *Window) seconds() int64 { return 60 * cmp.Or(w.Minutes, usualMinutes(w.Kind)) }

// name is the window's kind, unless its length is unusual.
func (w *Window) name() string { return LengthName(w.seconds() / 60) }

// end gives the window's reset or, if that is unknown, a whole length after it was read.
func (w *Window) end() int64 {
	if w.ResetAt != 0 {
		return w.ResetAt
	}
	return w.ReadAt + w.seconds()
}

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
func (l *Limit) readWindows(t *turn.Turn, r *turn.Reading) {
	if l.ReadAt = t.Time; r.ID != "" && l.Family != turn.Codex {
		l.ID = canonicalID(r.ID)
	}
	primary, secondary := kindOf(r.Primary.Minutes), kindOf(r.Secondary.Minutes)
	complete := (primary != "" || secondary != "") && (r.Primary.Vacant() || r.Secondary.Vacant())
	l.dropWindows(t.Time, func(w *Window) bool {
		reported := w.Kind == r.Primary.Window || w.Kind == r.Secondary.Window
		return !reported && (complete || usualMinutes(w.Kind) < usualMinutes(primary))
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
			return cmp.Compare(usualMinutes(w.Kind), usualMinutes(kind))
		})
		if !found {
			l.Windows = slices.Insert(l.Windows, i, Window{Kind: s.Window})
		}
		w, before := &l.Windows[i], l.Windows[i]
		w.update(s, t.Stamp().Unix())
		moved := before.ResetAt != 0 && !near(w.ResetAt, before.ResetAt)
		if moved || w.used() < max(before.Peak, before.used())-jitter {
			l.renew(&before, t.Time)
			w.Peak, w.Served = 0, false
		}
		w.Peak, w.Disproved = max(w.Peak, w.used()), false
	}
}

func fuller(a, b *turn.Slot) bool {
	return a.UsedPercent != nil && (b.UsedPercent == nil || *a.UsedPercent >= *b.UsedPercent)
}

// dropWindows drops windows, as known at a time.
func (l *Limit) dropWindows(at time.Time, gone func(*Window) bool) {
	for i := len(l.Windows) - 1; i >= 0; i-- {
		if w := &l.Windows[i]; gone(w) {
			l.renew(w, timing.Earlier(at, time.Unix(w.end(), 0).UTC()))
			l.Windows = slices.Delete(l.Windows, i, i+1)
		}
	}
}

// expireWindows drops the windows that have reset, and with them upstream's
// word that the limit is reached.
func (l *Limit) expireWindows(now int64) {
	before := len(l.Windows)
	l.dropWindows(never, func(w *Window) bool { return w.end() <= now })
	if len(l.Windows) < before && l.binding() == nil {
		l.Reached = false
	}
}

// binding gives the full window that resets last, or nil.
func (l *Limit) binding() *Window { return l.lastFull(func(w *Window) bool { return !w.Disproved }) }

func (l *Limit) lastFull(counts func(*Window) bool) (last *Window) {
	for i := range l.Windows {
		if w := &l.Windows[i]; w.full() && counts(w) && (last == nil || w.ResetAt >= last.ResetAt) {
			last = w
		}
	}
	return last
}

// nearlyFull gives the window that best explains a refusal which names none, or nil.
func (l *Limit) nearlyFull() (fullest *Window) {
	if fullest = l.binding(); fullest != nil {
		return fullest
	}
	for i := range l.Windows {
		if w := &l.Windows[i]; w.used() >= nearlyFull && (fullest == nil || w.used() > fullest.used()) {
			fullest = w
		}
	}
	return fullest
}
