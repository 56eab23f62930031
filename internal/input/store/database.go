package store

import (
	"context"
	"math"
	"time"
)

// database is one connection, made when it is first needed and again after an error.
// One goroutine uses it at a time.
type database interface {
	// view calls read, which should be brief. It calls it again if what it saw may be torn.
	view(ctx context.Context, read func(queries) error) error
	// version gives a text that differs whenever the rows may differ, or "" if it cannot tell.
	version(ctx context.Context) string
	close()
}

// queries runs statements that both kinds of database understand.
type queries interface {
	// each calls f for every row. The arguments, $1 and so on in order, are instants, int64s or strings.
	each(f func(row), sql string, args ...any) error
	// columns lists a table's columns, and whether each may be selected.
	columns(table string) (map[string]bool, error)
}

// row gives the current row's values. A null reads as zero.
type row interface {
	width() int
	null(column int) bool
	// int also reads booleans.
	int(column int) int64
	float(column int) float64
	// bytes is valid until the next row.
	bytes(column int) []byte
	// time gives never for a null, and for text that is no time.
	time(column int) instant
}

// database gives a connection that the caller has to close.
func (l Location) database() database {
	select {
	case db := <-l.spare:
		return db
	default:
	}
	if l.server != nil {
		return &postgres{server: l.server}
	}
	return &sqlite{path: l.path}
}

// view reads briefly, and leaves the connection as the spare if there is room for one.
func (l Location) view(ctx context.Context, read func(queries) error) error {
	db := l.database()
	if err := db.view(ctx, read); err != nil {
		db.close()
		return l.explain(err)
	}
	select {
	case l.spare <- db:
	default:
		db.close()
	}
	return nil
}

// instant is a time in Unix microseconds, the precision of codex-lb's stamps.
type instant int64

const (
	millisecond instant = 1000
	second              = 1000 * millisecond
	minute              = 60 * second
	// never and forever lie before and after every stamp, with room for arithmetic.
	never   instant = 0
	forever instant = math.MaxInt64 / 2
)

func instantOf(t time.Time) instant {
	if t.IsZero() {
		return never
	}
	return max(instant(t.UnixMicro()), never)
}

func (i instant) time() time.Time {
	if i <= never {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

// String spells the instant as SQLite holds it. With no zeros at its end, it
// compares rightly with stamps that have a fraction and with those that have none.
func (i instant) String() string {
	const lastOfYear9999 = 253402300800*second - 1
	return time.UnixMicro(int64(min(i, lastOfYear9999))).UTC().Format("2006-01-02 15:04:05.999999")
}
