package store

import (
	"context"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// sqlite reads a file that codex-lb is writing. SQLite's own read-only mode will not
// do: it creates the -wal and -shm files as our user, and fails where it cannot. So a
// connection here writes nothing, and keeps its index of the WAL in memory (vfs.go). It
// sees the files as they were when it was made, which holds while they are locked
// against checkpoints (lock.go), and is replaced once they have changed.
type sqlite struct {
	path string
	conn *sqlite3.Conn
	// seen is the version of the files that conn shows.
	seen       string
	statements map[string]*sqlite3.Stmt
}

func (s *sqlite) view(ctx context.Context, read func(queries) error) error {
	if done, err := s.viewUnlocked(ctx, read); done {
		return err
	}
	lock, err := lockFiles(ctx, s.path)
	if err != nil {
		return err
	}
	defer lock.release()
	for {
		if err := lock.holdCheckpoints(ctx); err != nil {
			return err
		}
		s.show(fileVersion(lock.path))
		err := s.read(lock.path, read)
		if err == nil && lock.held() {
			return nil
		}
		s.close()
		if lock.held() {
			return err
		}
	}
}

// show drops the connection, unless it is known to show this version of the files.
func (s *sqlite) show(version string) {
	if version == "" || version != s.seen {
		s.close()
		s.seen = version
	}
}

func (s *sqlite) read(path string, read func(queries) error) (err error) {
	defer func() { // the driver panics where a torn or damaged page leads it astray
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the file is damaged: %v", problem)
		}
	}()
	if s.conn == nil {
		if s.conn, err = openUnshared(path); err != nil {
			return err
		}
		s.statements = map[string]*sqlite3.Stmt{}
	}
	return read(s)
}

func (s *sqlite) version(context.Context) string { return fileVersion(s.path) }

func (s *sqlite) close() {
	for _, stmt := range s.statements {
		_ = stmt.Close()
	}
	_ = s.conn.Close()
	*s = sqlite{path: s.path}
}

func (s *sqlite) each(f func(row), sql string, args ...any) (err error) {
	stmt := s.statements[sql]
	if stmt == nil {
		if stmt, _, err = s.conn.Prepare(sql); err != nil {
			return err
		}
		s.statements[sql] = stmt
	}
	for i, arg := range args {
		if n, ok := arg.(int64); ok {
			err = stmt.BindInt64(i+1, n)
		} else {
			err = stmt.BindText(i+1, fmt.Sprint(arg))
		}
		if err != nil {
			return err
		}
	}
	for current := (&sqliteRow{Stmt: stmt}); stmt.Step(); {
		current.timed = -1
		f(current)
	}
	return stmt.Reset()
}

func (s *sqlite) columns(table string) (map[string]bool, error) {
	found := map[string]bool{}
	return found, s.each(func(r row) { found[string(r.bytes(0))] = true }, `select name from pragma_table_info($1)`, table)
}

type sqliteRow struct {
	*sqlite3.Stmt
	// Most stamps lie in the hour of the one before, so that is parsed once.
	hourText [len(hourLayout)]byte
	hour     instant
	// at is the row's value of the column timed, since a scan asks for that twice.
	timed int
	at    instant
}

const hourLayout = "2006-01-02 15:"

// places has the worth of each digit after the hour, and 0 for the marks between them.
var places = [...]instant{10 * minute, minute, 0, 10 * second, second, 0, 1e5, 1e4, 1e3, 100, 10, 1}

func (r *sqliteRow) width() int               { return r.ColumnCount() }
func (r *sqliteRow) null(column int) bool     { return r.ColumnType(column) == sqlite3.NULL }
func (r *sqliteRow) int(column int) int64     { return r.ColumnInt64(column) }
func (r *sqliteRow) float(column int) float64 { return r.ColumnFloat(column) }
func (r *sqliteRow) bytes(column int) []byte  { return r.ColumnRawBlob(column) }

func (r *sqliteRow) time(column int) instant {
	if column != r.timed {
		r.timed, r.at = column, r.parseTime(r.bytes(column))
	}
	return r.at
}

func (r *sqliteRow) parseTime(text []byte) instant {
	if len(text) < len(time.DateTime) {
		return never
	}
	if start := [len(hourLayout)]byte(text); start != r.hourText {
		t, _ := time.Parse(hourLayout, string(text[:len(start)]))
		r.hourText, r.hour = start, instantOf(t)
	}
	at := r.hour
	for i, char := range text[len(hourLayout):] {
		switch digit := char - '0'; {
		case i == 2 && char == ':', i == 5 && char == '.':
		case digit > 9, i == 2, i == 5, r.hour == never:
			return never
		case i < len(places):
			at += instant(digit) * places[i]
		}
	}
	return at
}
