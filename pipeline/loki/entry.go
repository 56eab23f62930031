package loki

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/grafana/loki/pkg/push"
	"github.com/prometheus/common/model"

	"github.com/quotalog/quotalog/stages/field"
)

const serviceLabel = "service_name"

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

// stream identifies a Loki stream.
type stream struct {
	event string
	hour  int64
}

func (i *item) stream() stream { return stream{i.Event, i.Time.Truncate(time.Hour).Unix()} }

// labels includes the hour, in the form of Loki's own time sharding: no entry
// can then be too far behind its stream, and a repeat lands on the original.
func (s stream) labels(external model.LabelSet) string {
	return external.Merge(model.LabelSet{
		serviceLabel: "quotalog",
		model.LabelName(field.Label(field.Event)): model.LabelValue(s.event),
		"__time_shard__": model.LabelValue(fmt.Sprintf("%d_%d", s.hour, s.hour+3600)),
	}).String()
}

var metadataNames = [...]string{field.Label(field.AccountID), field.Label(field.Seat), field.Label(field.Family)}

func (i *item) entry() push.Entry {
	e := push.Entry{Timestamp: i.Time, Line: i.Line, StructuredMetadata: make(push.LabelsAdapter, 0, len(metadataNames))}
	for n, value := range [...]string{i.Account, i.Seat, i.Family} {
		if value != "" {
			e.StructuredMetadata = append(e.StructuredMetadata, push.LabelAdapter{Name: metadataNames[n], Value: value})
		}
	}
	return e
}
