package store

import (
	"math"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

const (
	usageColumns = `id, recorded_at, account_id, "window", used_percent, reset_at, window_minutes, credits_has, credits_unlimited, credits_balance`
	modelColumns = `id, recorded_at, account_id, "window", used_percent, reset_at, window_minutes, metered_feature, limit_name`

	// pollSpread is how far apart the rows of one poll may lie, before codex-lb 1.22 and for model limits.
	pollSpread = 5 * second
	// resetJitter is how far, in seconds, two tellings of one reset may differ.
	resetJitter = 2
	weekMinutes = 7 * 24 * 60
)

// family is a model's limit, by upstream's id and name. The zero value is the account-wide one.
type family struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name,omitzero"`
}

// reading is the rows that one poll wrote for an account and family.
type reading struct {
	series *series
	// at is the first row's stamp, and ids has each slot's row, or 0.
	at  instant
	ids [2]int64
	values
}

func (r *reading) id() int64 { return max(r.ids[0], r.ids[1]) }

func (r *reading) table() table { return r.series.family.table() }

func (f family) table() table {
	if f == (family{}) {
		return usageHistory
	}
	return modelHistory
}

type values struct {
	Windows [2]window `json:"windows"`
	Credits credits   `json:"credits,omitzero"`
}

func (v *values) hasWindow() bool { return v.Windows[0].real() || v.Windows[1].real() }

type window struct {
	// Given says that the slot has a row, and Vacant that the row is a placeholder.
	Given   bool    `json:"given,omitzero"`
	Vacant  bool    `json:"vacant,omitzero"`
	Used    float64 `json:"used,omitzero"`
	ResetAt int64   `json:"reset_at,omitzero"`
	Minutes int64   `json:"minutes,omitzero"`
}

func (w *window) real() bool { return w.Given && !w.Vacant }

type credits struct {
	HasGiven       bool    `json:"has_given,omitzero"`
	Has            bool    `json:"has,omitzero"`
	UnlimitedGiven bool    `json:"unlimited_given,omitzero"`
	Unlimited      bool    `json:"unlimited,omitzero"`
	BalanceGiven   bool    `json:"balance_given,omitzero"`
	Balance        float64 `json:"balance,omitzero"`
}

// series is an account's readings of one family, as one worker meets them.
type series struct {
	handle string
	family family
	// latest is 1 + the index of its latest reading among those at hand, or 0.
	latest int
	// creditsAt is the stamp of its latest first row that had credits.
	creditsAt instant
}

// readingOf decodes a row as a reading of one window. It is false for rows that a migration set aside.
func (d *decoder) readingOf(t table, r row, into *reading) bool {
	slot := 0
	switch string(r.bytes(3)) {
	case "secondary":
		slot = 1
	case "primary", "monthly", "":
	default:
		return false
	}
	if into.series = d.seriesOf(t, r); into.series == nil {
		return false
	}
	into.ids[slot] = r.int(0)
	w := window{Given: true, Used: finite(r.float(4)), ResetAt: r.int(5), Minutes: r.int(6)}
	if w.Minutes <= 0 && w.Used == 0 {
		w = window{Given: true, Vacant: true}
	}
	into.Windows[slot] = w
	// A second row's credits count only if the first had none, and each column costs as much as a row's decoding.
	if t == usageHistory && (slot == 0 || into.series.creditsAt != into.at) {
		c := &into.Credits
		if c.HasGiven = !r.null(7); c.HasGiven {
			c.Has = r.int(7) != 0
		}
		if c.UnlimitedGiven = !r.null(8); c.UnlimitedGiven {
			c.Unlimited = r.int(8) != 0
		}
		if c.BalanceGiven = !r.null(9); c.BalanceGiven {
			c.Balance = finite(r.float(9))
		}
		if slot == 0 && *c != (credits{}) {
			into.series.creditsAt = into.at
		}
	}
	return true
}

// finite keeps out the numbers that JSON cannot hold.
func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

// seriesOf gives nil for a model's limit that has neither a usable id nor a name.
func (d *decoder) seriesOf(t table, r row) *series {
	key := r.bytes(2)
	if t == modelHistory {
		d.key = appendKey(d.key[:0], key, r.bytes(7), r.bytes(8))
		key = d.key
	}
	s, seen := d.series[string(key)]
	if seen {
		return s
	}
	s = &series{handle: string(r.bytes(2))}
	if t == modelHistory {
		s.family = family{allowed(field.Identifier, string(r.bytes(7))), allowed(field.Identifier, string(r.bytes(8)))}
	}
	if s.family.table() != t {
		s = nil
	}
	d.series[string(key)] = s
	return s
}

// joinPolls joins each secondary window to the primary one before it, in place. The rows are in order.
func joinPolls(rows []reading) []reading {
	joined := rows[:0]
	for i := range rows {
		r := &rows[i]
		if r.series.latest > 0 && r.Windows[1].Given {
			if first := &joined[r.series.latest-1]; !first.Windows[1].Given && r.at-first.at <= pollSpread {
				first.ids[1], first.Windows[1] = r.ids[1], r.Windows[1]
				if first.Credits == (credits{}) {
					first.Credits = r.Credits
				}
				continue
			}
		}
		joined = append(joined, *r)
		r.series.latest = len(joined)
	}
	for i := range joined {
		r := &joined[i]
		r.series.latest = 0
		// A plan whose first window is a week or longer has no second one.
		if !r.Windows[1].Given && r.Windows[0].Minutes >= weekMinutes {
			r.Windows[1] = window{Given: true, Vacant: true}
		}
	}
	return joined
}

// differs reports whether v says anything that before did not. What it leaves
// out is no difference, nor is the reset of an unused window, which slides.
func (v *values) differs(before *values, jitter int64) bool {
	for i := range v.Windows {
		w, was := v.Windows[i], before.Windows[i]
		if w.Used == 0 || max(w.ResetAt-was.ResetAt, was.ResetAt-w.ResetAt) <= jitter {
			w.ResetAt = was.ResetAt
		}
		if w.Given && w != was {
			return true
		}
	}
	return v.Credits != credits{} && v.Credits != before.Credits
}

// latest is what a position keeps of a series: the values as of their last change, and the last reading's rows.
type latest struct {
	Family family   `json:"family,omitzero"`
	At     instant  `json:"at"`
	IDs    [2]int64 `json:"ids"`
	values
}

// take moves on to r, and reports whether that differs.
func (l *latest) take(r *reading) bool {
	l.At, l.IDs = r.at, r.ids
	if !r.differs(&l.values, resetJitter) {
		return false
	}
	for i, w := range r.Windows {
		if w.Given {
			l.Windows[i] = w
		}
	}
	if r.Credits != (credits{}) {
		l.Credits = r.Credits
	}
	return true
}

func (r *reading) turn(unchanged bool) *turn.Turn {
	// One allocation holds all that the Turn points to.
	all := &struct {
		turn     turn.Turn
		readings [1]turn.Reading
		values
	}{values: r.values}
	f := r.series.family
	all.readings[0] = turn.Reading{ID: f.ID, Name: f.Name, Main: f == family{}, Polled: true, Unchanged: unchanged}
	if all.readings[0].Main {
		all.readings[0].ID = turn.Codex
	}
	for i, slot := range all.readings[0].Slots() {
		w := &all.Windows[i]
		slot.Null = w.Vacant
		slot.UsedPercent, slot.ResetAt, slot.Minutes = given(w.real(), &w.Used), given(w.ResetAt > 0, &w.ResetAt), given(w.Minutes > 0, &w.Minutes)
	}
	c := &all.Credits
	all.turn.Kind, all.turn.Readings = turn.Report, all.readings[:]
	all.turn.Credits = turn.Credits{
		Has: given(c.HasGiven, &c.Has), Unlimited: given(c.UnlimitedGiven, &c.Unlimited), Balance: given(c.BalanceGiven, &c.Balance),
	}
	return &all.turn
}

func given[T any](is bool, value *T) *T {
	if is {
		return value
	}
	return nil
}
