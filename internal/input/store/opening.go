package store

import (
	"slices"

	"github.com/quotalog/quotalog/stages/turn"
)

// opening is how a position begins. On a fresh state that is with the Census, and history
// follows. A state that has come some way without the store gets the pool as it was then, quietly.
type opening struct {
	start instant
	// from is the first stamp to scan.
	from   instant
	covers covers
	// joining says that the state is not fresh, and latest has the readings as of start.
	joining bool
	latest  []reading
}

// modelPollGap is more than the time between two polls of an account's model limits.
const modelPollGap = 10 * minute

func (r *reader) open(q queries, start instant) (*opening, error) {
	if r.run.LogTime.IsZero() {
		return &opening{start: start, from: start}, nil
	}
	start = max(start, instantOf(r.run.LogTime))
	o := &opening{start: start, from: start + 1, joining: true}
	d := newDecoder(nil)
	for _, c := range r.changes {
		if c.At > start || d.series[c.Handle] != nil {
			continue
		}
		polled := never
		err := q.each(func(r row) { polled = r.time(0) },
			`select recorded_at from usage_history where account_id = $1 and recorded_at < $2 order by recorded_at desc limit 1`, c.Handle, start+1)
		for _, t := range []table{usageHistory, modelHistory} {
			if err != nil {
				return nil, err
			}
			err = q.each(func(r row) { d.addReading(t, r, r.time(1)) },
				t.sql(`select COLUMNS from TABLE where account_id = $1 and STAMP >= $2 and STAMP < $3`), c.Handle, polled-modelPollGap, polled+pollSpread)
		}
		if err != nil {
			return nil, err
		}
	}
	seen := map[*series]bool{}
	for _, read := range slices.Backward(d.readings()) {
		if read.at <= start && !seen[read.series] && read.hasWindow() {
			seen[read.series], o.latest = true, append(o.latest, read)
		}
	}
	slices.Reverse(o.latest)
	return o, nil
}

func (r *reader) emitOpening(emit emitter) error {
	o := r.opening
	census := &turn.Turn{Kind: turn.Census, Undated: true, Input: r.loc.name}
	if o.joining {
		r.pos.Last = o.start
		if err := r.emitChanges(o.start, emit); err != nil {
			return err
		}
		census.Undated, census.Time = false, o.start.time()
	}
	if err := emit(census.Record()); err != nil {
		return err
	}
	for i := range o.latest {
		if err := r.emitReading(&o.latest[i], true, emit); err != nil {
			return err
		}
	}
	r.pos.Begun, r.pos.Start, r.pos.Covers, r.opening = true, o.start, o.covers, nil
	return nil
}
