package store

import (
	"time"

	"github.com/ncruces/go-sqlite3"
)

// resultRow is the row that a statement has stopped at.
type resultRow struct {
	*sqlite3.Stmt
	stamps stampParser
}

func (r *resultRow) width() int               { return r.ColumnCount() }
func (r *resultRow) null(column int) bool     { return r.ColumnType(column) == sqlite3.NULL }
func (r *resultRow) int(column int) int64     { return r.ColumnInt64(column) }
func (r *resultRow) float(column int) float64 { return r.ColumnFloat(column) }
func (r *resultRow) bytes(column int) []byte  { return r.ColumnRawBlob(column) }
func (r *resultRow) time(column int) instant  { return r.stamps.parse(r.bytes(column)) }

// argumentRow is the row that a statement has passed to a function.
type argumentRow struct {
	args   []sqlite3.Value
	stamps stampParser
}

func (r *argumentRow) width() int               { return len(r.args) }
func (r *argumentRow) null(column int) bool     { return r.args[column].Type() == sqlite3.NULL }
func (r *argumentRow) int(column int) int64     { return r.args[column].Int64() }
func (r *argumentRow) float(column int) float64 { return r.args[column].Float() }
func (r *argumentRow) bytes(column int) []byte  { return r.args[column].RawBlob() }
func (r *argumentRow) time(column int) instant  { return r.stamps.parse(r.bytes(column)) }

// stampParser reads SQLite's times. Most lie in the hour of the one before, so that is parsed once.
type stampParser struct {
	hourText [len(hourLayout)]byte
	hour     instant
}

const hourLayout = "2006-01-02 15:"

// places has the worth of each digit after the hour, and 0 for the marks between them.
var places = [...]instant{10 * minute, minute, 0, 10 * second, second, 0, 1e5, 1e4, 1e3, 100, 10, 1}

func (p *stampParser) parse(text []byte) instant {
	if len(text) < len(time.DateTime) {
		return never
	}
	if start := [len(hourLayout)]byte(text); start != p.hourText {
		t, _ := time.Parse(hourLayout, string(text[:len(start)]))
		p.hourText, p.hour = start, instantOf(t)
	}
	at := p.hour
	for i, char := range text[len(hourLayout):] {
		switch digit := char - '0'; {
		case i == 2 && char == ':', i == 5 && char == '.':
		case digit > 9, i == 0 && digit > 5, i == 2, i == 5, p.hour == never:
			return never
		case i < len(places):
			at += instant(digit) * places[i]
		}
	}
	return at
}
