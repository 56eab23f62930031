package poolsim

import (
	"math"
	"slices"

	"github.com/quotalog/quotalog/stages/turn"
)

// window is one as upstream keeps it. Times are seconds since Start.
type window struct {
	minutes     int64
	size        float64
	used, reset float64
}

// plans has each plan's windows, in dollars. The sizes are made up.
var plans = map[string][]window{
	"plus":    {{minutes: 300, size: 12}, {minutes: 10080, size: 100}},
	"pro":     {{minutes: 300, size: 48}, {minutes: 10080, size: 400}},
	"prolite": {{minutes: 10080, size: 200}},
	// Its week never fills.
	"team": {{minutes: 300, size: 10}, {minutes: 10080, size: 400}},
}

type account struct {
	id, plan string
	windows  []window
	// polls holds the windows at the latest polls, oldest first, and told what was last reported.
	polls                [][2]window
	told                 [2]window
	cost, quota, outside float64
}

func (a *account) room(at float64) float64 {
	room := math.Inf(1)
	for i := range a.windows {
		w := &a.windows[i]
		if w.reset != 0 && at >= w.reset {
			w.used, w.reset = 0, 0
		}
		room = min(room, max(w.size-w.used, 0))
	}
	return room
}

// returns gives when a full account has room again.
func (a *account) returns() (at float64) {
	for _, w := range a.windows {
		if w.used >= w.size {
			at = max(at, w.reset)
		}
	}
	return at
}

func (a *account) spend(at, amount float64) {
	for i := range a.windows {
		w := &a.windows[i]
		if w.used += amount; w.reset == 0 {
			w.reset = math.Floor(at) + float64(60*w.minutes)
		}
	}
}

// look gives the windows in whole percent as they were some polls ago, and whether that is news.
func (a *account) look(at float64, lag int) (seen [2]window, changed bool) {
	a.room(at)
	for i, w := range a.windows {
		seen[i] = window{minutes: w.minutes, used: min(math.Floor(100*w.used/w.size), 100), reset: w.reset}
	}
	if a.polls = append(a.polls, seen); len(a.polls) > lag+1 {
		a.polls = slices.Delete(a.polls, 0, 1)
	}
	for i, old := range a.polls[0] {
		if old.reset == seen[i].reset { // a reset shows at once
			seen[i] = old
		}
	}
	changed, a.told = seen != a.told, seen
	return seen, changed
}

func reading(at float64, windows [2]window) turn.Reading {
	r := turn.Reading{ID: turn.Codex, Main: true, Secondary: turn.Slot{Null: true}}
	for i, w := range windows {
		if w.reset == 0 {
			w.reset = math.Floor(at) + float64(60*w.minutes)
		}
		if w.minutes != 0 {
			*r.Slots()[i] = turn.Slot{UsedPercent: &w.used, Minutes: &w.minutes, ResetAt: new(Start.Unix() + int64(w.reset))}
		}
	}
	return r
}
