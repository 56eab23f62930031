package store

import (
	"context"
	"fmt"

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
	// take is called by the SQL function of that name, which gives null and so selects no row.
	take func(row)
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
		current := new(argumentRow)
		if err := s.conn.CreateFunction("take", -1, sqlite3.DIRECTONLY, func(_ sqlite3.Context, args ...sqlite3.Value) {
			current.args = args
			s.take(current)
		}); err != nil {
			return err
		}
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
	for current := (&resultRow{Stmt: stmt}); stmt.Step(); {
		f(current)
	}
	return stmt.Reset()
}

func (s *sqlite) columns(table string) (map[string]bool, error) {
	found := map[string]bool{}
	return found, s.each(func(r row) { found[string(r.bytes(0))] = true }, `select name from pragma_table_info($1)`, table)
}

// stream is each for a long run of rows. It has SQLite call f from its loop, as a function
// of the columns, which takes a sixth less than to stop that loop at every row.
// fromWhere has to end in a condition.
func (s *sqlite) stream(f func(row), columns, fromWhere string, args ...any) error {
	s.take = f
	defer func() { s.take = nil }()
	return s.each(nil, `select 1 `+fromWhere+` and take(`+columns+`)`, args...)
}
