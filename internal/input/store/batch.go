package store

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// batch is what the rows of a stretch of time say, in order.
type batch struct {
	readings []reading
	requests []request
	// through is the end of the stretch, and rows the number that were read for it.
	through instant
	rows    int64
}

// next gives the stamp of the first record, or forever.
func (b *batch) next() instant {
	at := forever
	if len(b.readings) > 0 {
		at = b.readings[0].at
	}
	if len(b.requests) > 0 {
		at = min(at, b.requests[0].at)
	}
	return at
}

// wanted says which rows a scan is to give.
type wanted struct {
	// Those that marks has, and covered has not.
	marks   marks
	covered covers
	// sparse asks to thin the readings, given the changes that will come between them.
	sparse  bool
	changes []change
	// keyNames gives an API key's name by its id.
	keyNames map[string]string
}

func (w *wanted) has(t table, id int64, at instant) bool {
	return id != 0 && w.marks[t].has(id) && !w.covered.have(t, id, at)
}

// decoder makes batches, on one goroutine.
type decoder struct {
	*wanted
	series map[string]*series
	routes map[string]*route
	key    []byte
	rows   []reading
	// lastRequests is how many the last batch had.
	lastRequests int
}

func newDecoder(w *wanted) *decoder {
	return &decoder{wanted: w, series: map[string]*series{}, routes: map[string]*route{}}
}

// appendKey adds columns to a map's key.
func appendKey(key []byte, columns ...[]byte) []byte {
	for _, column := range columns {
		key = append(binary.AppendUvarint(key, uint64(len(column))), column...)
	}
	return key
}

// maxRows bounds the rows that one statement gives, and so the memory of a batch.
const maxRows = 2 * rowsPerPart

// read gives the batch that begins at from. It ends at through, or sooner if that holds too many rows.
func (d *decoder) read(q queries, from, through instant) (batch, error) {
	for limit := int64(maxRows); ; limit *= 2 {
		if b, err := d.readUpTo(q, from, through, limit); err != nil || b.through >= from {
			return b, err
		}
	}
}

func (d *decoder) readUpTo(q queries, from, through instant, limit int64) (batch, error) {
	b := batch{through: through, requests: make([]request, 0, d.lastRequests+d.lastRequests/4)}
	d.rows = d.rows[:0]
	for t := range tableCount {
		margin, last := pollSpread, never
		if t == requestLogs {
			margin = 0
		}
		take := func(r row, at instant) {
			if last = max(last, at); t == requestLogs {
				b.requests = append(b.requests, d.requestOf(r, at))
			} else {
				d.addReading(t, r, at)
			}
		}
		rows, requests := len(d.rows), len(b.requests)
		undo := func() { d.rows, b.requests, last = d.rows[:rows], b.requests[:requests], never }
		count, err := rowsBetween(q, t, from-margin, b.through+margin, limit, take, undo)
		if err != nil {
			return b, err
		}
		if count == limit {
			b.through = min(b.through, last-margin-1)
		}
	}

	b.requests = slices.DeleteFunc(b.requests, func(r request) bool {
		return r.at < from || r.at > b.through || !d.has(requestLogs, r.id, r.at)
	})
	slices.SortFunc(b.requests, func(x, y request) int { return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(x.id, y.id)) })
	b.rows, d.lastRequests = int64(len(b.requests)), len(b.requests)

	readings := d.readings()
	kept := readings[:0]
	for i := range readings {
		r := &readings[i]
		if r.at < from || r.at > b.through {
			continue
		}
		before := b.rows
		for _, id := range r.ids {
			if d.has(r.table(), id, r.at) {
				b.rows++
			}
		}
		if b.rows > before && r.hasWindow() {
			kept = append(kept, *r)
		}
	}
	if d.sparse {
		kept = thin(kept, b.requests, d.changes)
	}
	b.readings = slices.Clone(kept)
	return b, nil
}

// rowsBetween takes the rows that are stamped from first to last, or the earliest
// of them up to a limit, and gives their number.
//
// SQLite reads a run of ids in half the time that it takes to look each row up
// from an index, and ids are nearly in the order of stamps. So that is tried
// first, and undone unless it finds as many rows as the index counts.
func rowsBetween(q queries, t table, first, last instant, limit int64, take func(row, instant), undo func()) (count int64, err error) {
	const between, slack = `from TABLE where STAMP >= $1 and STAMP < $2`, 8
	if file, ok := q.(*sqlite); ok {
		var want, low, high int64
		err = q.each(func(r row) { want, low, high = r.int(0), r.int(1)-slack, r.int(2)+slack }, t.sql(`select (select count(*) `+between+`),
			(select id `+between+` order by STAMP limit 1), (select id `+between+` order by STAMP desc limit 1)`), first, last+1)
		if err == nil && want > 0 && want < limit && high-low < 2*limit {
			err = file.stream(func(r row) {
				if at := r.time(1); at >= first && at <= last {
					count++
					take(r, at)
				}
			}, t.sql(`COLUMNS`), t.sql(`from TABLE where id between $1 and $2`), low, high)
		}
		if err != nil || count == want {
			return count, err
		}
		undo()
	}
	count = 0
	err = q.each(func(r row) { count++; take(r, r.time(1)) }, t.sql(`select COLUMNS `+between+` order by STAMP limit $3`), first, last+1, limit)
	return count, err
}

// addReading adds a row to those at hand.
func (d *decoder) addReading(t table, r row, at instant) {
	d.rows = append(d.rows, reading{at: at})
	if !d.readingOf(t, r, &d.rows[len(d.rows)-1]) {
		d.rows = d.rows[:len(d.rows)-1]
	}
}

// readings gives the rows at hand as readings, in order.
func (d *decoder) readings() []reading {
	for i := 1; i < len(d.rows); i++ {
		if x, y := &d.rows[i-1], &d.rows[i]; x.at > y.at || x.at == y.at && compareReadings(*x, *y) > 0 {
			slices.SortFunc(d.rows, compareReadings)
			break
		}
	}
	return joinPolls(d.rows)
}

func compareReadings(x, y reading) int {
	if x.at != y.at {
		return cmp.Compare(x.at, y.at)
	}
	return cmp.Or(cmp.Compare(x.table(), y.table()), cmp.Compare(x.id(), y.id()))
}
