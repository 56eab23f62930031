package store

import (
	"slices"
)

// overlap is how many of the newest ids are watched for a row that commits late.
const overlap = 1024

// survey is what a store holds that a position does not cover.
type survey struct {
	// covers is the position's, less the ids that were used again.
	covers covers
	marks  marks
	// from is the earliest stamp to read, or forever if there is none.
	from instant
	// unsettled says that some rows were too fresh to be read.
	unsettled bool
	// undated lists new rows whose stamp is no time.
	undated []rowID
}

type rowID struct {
	table table
	id    int64
}

// freshness bounds the rows that have to wait. A row is committed a little after its stamp,
// so those after settled wait for their neighbours. Those after horizon would wait too long.
type freshness struct{ settled, horizon instant }

// surveyRows finds the rows that old does not cover. With no covers, those are all from start on.
func surveyRows(q queries, old covers, start instant, f freshness) (s survey, err error) {
	s = survey{covers: slices.Clone(old), from: start}
	for i := range s.covers {
		for t := range tableCount {
			if s.covers[i].Marks[t], err = withoutReused(q, t, s.covers[i].Marks[t]); err != nil {
				return s, err
			}
		}
		s.from = s.covers[i].Through + 1
	}
	for t := range tableCount {
		if err := s.table(q, t, f); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *survey) table(q queries, t table, f freshness) error {
	var old mark
	top, _, err := topRow(q, t, "")
	after := max(top-overlap, 0)
	if len(s.covers) > 0 {
		old = s.covers[len(s.covers)-1].Marks[t]
		after = old.solid()
	}
	m := mark{Top: after, TopAt: old.TopAt, Newest: old.Newest}
	for more := top > after; more && err == nil; {
		before := m.Top
		err = q.each(func(r row) {
			id, at := r.int(0), r.time(1)
			for missing := max(m.Top, top-overlap) + 1; missing < id; missing++ {
				m.Holes = append(m.Holes, missing)
			}
			m.Top, m.TopAt = id, at
			switch {
			case old.has(id):
			case at == never:
				if id > top-overlap {
					s.undated = append(s.undated, rowID{t, id})
				}
			case at > f.settled && at <= f.horizon && id > top-overlap:
				m.Holes, s.unsettled = append(m.Holes, id), true
			default:
				if len(s.covers) > 0 {
					s.from = min(s.from, at-pollSpread) // the row may complete an earlier reading
				}
				if at <= f.horizon {
					m.Newest = max(m.Newest, at)
				}
			}
		}, t.sql(`select id, STAMP from TABLE where id > $1 and id <= $2 order by id limit 16384`), before, top)
		more = m.Top > before && m.Top < top
	}
	if m.Top < old.Top { // only holes lay above
		m = old
	}
	s.marks[t] = m
	return err
}

// topRow gives the id and the stamp of the row with the highest id that meets a condition.
func topRow(q queries, t table, where string, args ...any) (id int64, at instant, err error) {
	err = q.each(func(r row) { id, at = r.int(0), r.time(1) }, t.sql(`select id, STAMP from TABLE `+where+` order by id desc limit 1`), args...)
	return id, at, err
}

// withoutReused takes out of a mark the ids that other rows have now, or may get. SQLite uses the
// ids of the newest rows again once those are deleted, and a replaced file may use any.
func withoutReused(q queries, t table, m mark) (mark, error) {
	id, at, err := topRow(q, t, `where id <= $1`, m.Top)
	if err != nil || id == m.Top && at == m.TopAt {
		return m, err
	}
	keep := id
	err = q.each(func(r row) {
		if id := r.int(0); m.has(id) {
			keep = min(keep, id-1)
		}
	}, t.sql(`select id from TABLE where STAMP >= $1`), m.Newest+1)
	if err == nil {
		m.Top, m.TopAt, err = topRow(q, t, `where id <= $1`, keep)
	}
	return m, err
}

// span is the stamps of the first and last rows in a range of time, and about how many there are.
type span struct {
	first, last instant
	rows        int64
}

// spanOf measures [from, to] by the indexes alone. first is forever if it has no rows.
func spanOf(q queries, from, to instant) (span, error) {
	s := span{first: forever}
	for t := range tableCount {
		var ids [2]int64
		for i, order := range []string{"asc", "desc"} {
			err := q.each(func(r row) {
				if ids[i] = r.int(0); r.time(1) != never {
					s.first, s.last = min(s.first, r.time(1)), max(s.last, r.time(1))
				}
			}, t.sql(`select id, STAMP from TABLE where STAMP >= $1 and STAMP < $2 order by STAMP `+order+` limit 1`), from, to+1)
			if err != nil {
				return s, err
			}
		}
		s.rows += max(ids[1]-ids[0], ids[0]-ids[1])
	}
	return s, nil
}
