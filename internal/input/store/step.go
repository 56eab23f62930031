package store

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

type emitter = func(slog.Record) error

func (r *reader) Peek() (time.Time, bool) {
	if r.mustFetch() {
		return time.Time{}, true
	}
	at := min(r.batch.next(), r.nextChange())
	return max(at, r.pos.Last).time(), at != forever
}

func (r *reader) mustFetch() bool {
	return r.opening != nil || r.scan != nil && r.batch.next() == forever
}

// nextChange gives the date of the first change, unless rows before it may be yet to come.
func (r *reader) nextChange() instant {
	if len(r.changes) == 0 || !r.pos.Begun {
		return forever
	}
	at := r.changes[0].At
	// A change that lies well ahead was dated before the clock was set back.
	if r.run.Follow && at > instantOf(r.progress.Complete) && at < instantOf(source.Horizon(r.polled)) {
		return forever
	}
	return at
}

func (r *reader) Step(ctx context.Context, emit emitter) error {
	switch at := r.batch.next(); {
	case r.opening != nil:
		return r.emitOpening(emit)
	case r.mustFetch():
		return r.fetch(ctx)
	case r.nextChange() <= at && r.nextChange() != forever:
		return r.emitChanges(r.nextChange(), emit)
	case at != forever:
		return r.emitRows(at, emit)
	default:
		return nil
	}
}

func (r *reader) fetch(ctx context.Context) (err error) {
	if r.scan.done() {
		r.pos.Covers.advance(r.scan.end)
		r.endScan()
		return nil
	}
	if r.batch, err = r.scan.next(ctx, r.db); err != nil && ctx.Err() == nil {
		r.fail(err)
	}
	r.progress.Rows += r.batch.rows
	return ctx.Err()
}

// send emits a Turn with a stamp. One that comes late takes effect at the time of the one before.
func (r *reader) send(t *turn.Turn, stamp instant, emit emitter) error {
	at := max(stamp, r.pos.Last)
	switch {
	case r.isAhead(stamp): // the runner dates it, and it moves nothing
		r.pos.Proof.Ahead = true
	case r.isAhead(at): // the clock was set back
		at, r.pos.Last = stamp, stamp
	default:
		r.pos.Last = at
	}
	t.Input, t.Time, t.Behind = r.loc.name, at.time(), time.Duration(at-stamp)*time.Microsecond
	return emit(t.Record())
}

func (r *reader) isAhead(at instant) bool { return at > instant(r.polled.UnixMicro())+minute }

// emitChanges emits the changes up to a date.
func (r *reader) emitChanges(through instant, emit emitter) error {
	for ; len(r.changes) > 0 && r.changes[0].At <= through; r.changes = r.changes[1:] {
		c := r.changes[0]
		t := c.turn()
		t.File = r.loc.name
		if err := r.send(t, c.At, emit); err != nil {
			return err
		}
		r.pos.Told = c.At
		r.pos.Members.apply(c)
		r.pos.Proof.Changes = digestChange(r.pos.Proof.Changes, c)
		if c.Standing == turn.Removed {
			delete(r.pos.Readings, c.Handle)
		}
	}
	return nil
}

// emitRows emits all that has one stamp, since the position cannot tell those apart.
func (r *reader) emitRows(at instant, emit emitter) error {
	b := &r.batch
	for ; len(b.readings) > 0 && b.readings[0].at == at; b.readings = b.readings[1:] {
		if err := r.emitReading(&b.readings[0], false, emit); err != nil {
			return err
		}
	}
	for ; len(b.requests) > 0 && b.requests[0].at == at; b.requests = b.requests[1:] {
		req := &b.requests[0]
		m, err := r.memberOf(req.handle, emit)
		if err != nil {
			return err
		}
		t := req.turn()
		m.identify(t)
		t.File, t.Line = r.files[requestLogs], req.id
		if err := r.send(t, at, emit); err != nil {
			return err
		}
	}
	r.pos.Covers.advance(at)
	return nil
}

// memberOf gives a row's account, or nothing for one that is not in the pool. If a row
// that came late is older than the date given to its account, the account goes first.
func (r *reader) memberOf(handle string, emit emitter) (member, error) {
	m, known := r.pos.Members[handle]
	if known || handle == "" {
		return m, nil
	}
	i := slices.IndexFunc(r.changes, func(c change) bool { return c.Handle == handle })
	if i < 0 {
		return m, nil
	}
	err := r.emitChanges(r.changes[i].At, emit)
	return r.pos.Members[handle], err
}

// emitReading emits a reading, unless it has no account or is outdated. A quiet one gives no entry.
func (r *reader) emitReading(read *reading, quiet bool, emit emitter) error {
	handle := read.series.handle
	m, err := r.memberOf(handle, emit)
	if err != nil || m.Account == "" {
		return err
	}
	last := r.latestOf(read.series)
	isOlder := read.at < last.At && !r.isAhead(last.At) || r.isAhead(read.at)
	if isOlder && read.id() < max(last.IDs[0], last.IDs[1]) || read.at == last.At && read.ids == last.IDs {
		return nil
	}
	changed := last.take(read)
	t := read.turn(quiet || !changed)
	m.identify(t)
	t.File, t.Line = r.files[read.table()], read.id()
	return r.send(t, read.at, emit)
}

func (r *reader) latestOf(s *series) *latest {
	all := r.pos.Readings[s.handle]
	for _, l := range all {
		if l.Family == s.family {
			return l
		}
	}
	l := &latest{Family: s.family}
	if len(all) < field.MaxFamilies {
		r.pos.Readings[s.handle] = append(all, l)
	}
	return l
}
