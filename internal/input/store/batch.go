package store

import (
	"cmp"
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
	texts  map[string]string
	key    []byte
	rows   []reading
}

func newDecoder(w *wanted) *decoder {
	return &decoder{wanted: w, series: map[string]*series{}, texts: map[string]string{}}
}

// text gives a column that has few distinct values, with no copy of each.
func (d *decoder) text(r row, column int) string {
	raw := r.bytes(column)
	text, seen := d.texts[string(raw)]
	if !seen {
		if text = string(raw); len(d.texts) < maxRows { // clients choose some of them
			d.texts[text] = text
		}
	}
	return text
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
	b := batch{through: through}
	d.rows = d.rows[:0]
	for t := range tableCount {
		margin, count, last := pollSpread, int64(0), never
		take := func(r row) { last = d.addReading(t, r, last) }
		if t == requestLogs {
			margin, take = 0, func(r row) {
				b.requests = append(b.requests, d.requestOf(r))
				last = max(last, b.requests[len(b.requests)-1].at)
			}
		}
		err := q.each(func(r row) { count++; take(r) },
			t.sql(`select COLUMNS from TABLE where STAMP >= $1 and STAMP < $2 order by STAMP limit $3`), from-margin, b.through+margin+1, limit)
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
	b.rows = int64(len(b.requests))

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

// addReading adds a row to those at hand, and gives the latest stamp so far.
func (d *decoder) addReading(t table, r row, last instant) instant {
	d.rows = append(d.rows, reading{})
	added := &d.rows[len(d.rows)-1]
	if !d.readingOf(t, r, added) {
		d.rows = d.rows[:len(d.rows)-1]
		return max(last, r.time(1))
	}
	return max(last, added.at)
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
