package loki

import (
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/field"
)

// item is an entry, as it waits to be pushed.
type item struct {
	Event   string    `json:"event"`
	Time    time.Time `json:"time"`
	Line    string    `json:"line"`
	Account string    `json:"account,omitzero"`
	Seat    string    `json:"seat,omitzero"`
	Family  string    `json:"family,omitzero"`
}

// size is an upper bound on the item's bytes in a request.
func (i *item) size() int { return len(i.Line) + len(i.Account) + len(i.Seat) + len(i.Family) + 128 }

// freshnessEpoch is taken from observed_at to fit it into a second's nanoseconds.
const freshnessEpoch = 1_700_000_000

// itemOf reads all but the line from a record.
func itemOf(r slog.Record) item {
	i := item{Time: r.Time}
	var observedAt int64
	r.Attrs(func(a slog.Attr) bool {
		switch a.Key {
		case field.Event:
			i.Event = a.Value.String()
		case field.AccountID:
			i.Account = a.Value.String()
		case field.Seat:
			i.Seat = a.Value.String()
		case field.Family:
			i.Family = a.Value.String()
		case field.ObservedAt:
			if a.Value.Kind() == slog.KindInt64 {
				observedAt = a.Value.Int64()
			}
		}
		return true
	})
	// last_over_time picks any of the entries that share a timestamp.
	switch i.Event {
	case field.EventState:
		// Among several writers, the one with the freshest evidence must come last.
		i.Time = i.Time.Add(-time.Second + time.Duration(max(observedAt-freshnessEpoch, 0)))
	case field.EventBlocked:
		// A block can start in the very instant at which the last one ended.
		i.Time = i.Time.Add(time.Nanosecond)
	}
	return i
}

func byTime(a, b item) int { return a.Time.Compare(b.Time) }

// countBefore gives how many of items, which are in time order, lie before t.
func countBefore(items []item, t time.Time) int {
	n, _ := slices.BinarySearchFunc(items, item{Time: t}, byTime)
	return n
}
