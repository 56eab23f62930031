package loki

import (
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/quotalog/quotalog/stages/field"
)

const (
	serviceLabel = "service_name"
	laneLabel    = "codexlb_lane"
)

// Loki refuses an entry that is over an hour behind its stream, and shows an old
// chunk promptly only if it spans over two hours. The busy kinds take turns in
// five lanes, half an hour each, so a lane rests for two hours between turns.
// A chunk then either spans two turns and is shown, or lies within one, where a
// repeat is accepted and folded. The lanes also share the rate of a backfill.
const (
	lanes = 5
	turn  = 30 * time.Minute
)

// layers bounds the streams: 21 a layer, for three busy kinds and six others.
const layers = 10

// stream identifies a Loki stream.
type stream struct {
	event string
	lane  int
	// layer is 0, but for entries that were too far behind the layers below.
	layer int
}

// busy reports whether a kind has lanes. The rare kinds have one each, since
// the more entries a stream has, the likelier they span two hours.
func busy(event string) bool {
	return event == field.EventState || event == field.EventQuota || event == field.EventUsage
}

// stream gives the item's stream in layer 0.
func (i *item) stream() stream {
	s := stream{event: i.Event}
	if busy(i.Event) {
		s.lane = int(uint64(i.Time.Unix()) / uint64(turn/time.Second) % lanes)
	}
	return s
}

// selector gives the labels that all streams of a kind have, those of earlier releases too.
func selector(event string, external model.LabelSet) model.LabelSet {
	return external.Merge(model.LabelSet{
		serviceLabel: "quotalog",
		model.LabelName(field.Label(field.Event)): model.LabelValue(event),
	})
}

func (s stream) labels(external model.LabelSet) model.LabelSet {
	labels := selector(s.event, external)
	labels[laneLabel] = model.LabelValue(strconv.Itoa(s.layer*lanes + s.lane))
	return labels
}

// With time sharding on, Loki makes a stream for each hour of the entries that are older than this.
const timeShardAge = 40 * time.Minute

// together gives how many of items Loki keeps in one stream with the first,
// whatever its settings. Of several streams it reports only the last one's errors.
func together(items []item) int {
	end := items[0].Time.Truncate(time.Hour).Add(time.Hour)
	if recent := time.Now().Add(-timeShardAge); recent.After(items[0].Time) && recent.Before(end) {
		end = recent
	}
	return countBefore(items, end)
}
