// Package storetest makes databases like codex-lb's, on SQLite and on a real
// Postgres, and writes to them as codex-lb does: with a connection for each change.
package storetest

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"
)

//go:embed schema.sql
var schema string

// Store is a database. Its methods fail the test if they cannot write.
type Store struct {
	t testing.TB
	// Arg names it on a command line: a path or a URL.
	Arg string
	// Server is nil for SQLite.
	Server *Server
}

// SQLite makes an empty store.db in a folder of its own.
func SQLite(t testing.TB) *Store {
	t.Helper()
	return SQLiteAt(t, filepath.Join(t.TempDir(), "store.db"))
}

// SQLiteAt makes an empty store at a path.
func SQLiteAt(t testing.TB, path string) *Store {
	t.Helper()
	s := &Store{t: t, Arg: path}
	conn, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, conn.Exec(`pragma synchronous=off; pragma journal_mode=wal`))
	require.NoError(t, conn.Close())
	s.Exec(strings.NewReplacer("STATUS", "varchar", "STAMP", "datetime", "SERIAL", "integer").Replace(schema))
	return s
}

// OnBoth runs a test on an empty store of each kind.
func OnBoth(t *testing.T, test func(t *testing.T, s *Store)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, StartPostgres(t).NewStore(t)) })
}

// Exec runs statements in one transaction. Each ? stands for an argument.
func (s *Store) Exec(sql string, args ...any) {
	s.t.Helper()
	require.NoError(s.t, s.Try(sql, args...))
}

// Try is Exec for a goroutine other than the test's.
func (s *Store) Try(sql string, args ...any) error {
	for _, arg := range args {
		sql = strings.Replace(sql, "?", literal(arg), 1)
	}
	if s.Server != nil {
		return execPostgres(s.Arg, sql)
	}
	conn, err := sqlite3.Open(s.Arg)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Exec(`pragma busy_timeout=30000; pragma synchronous=off; pragma foreign_keys=on; begin immediate;` + sql + `;commit`)
}

func execPostgres(url, sql string) error {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return conn.Exec(ctx, sql).Close()
}

// literal spells a value in SQL. An empty string and the zero time are null.
func literal(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		if v == "" {
			return "null"
		}
		return "'" + strings.ReplaceAll(v, "'", "''") + "'"
	case time.Time:
		if v.IsZero() {
			return "null"
		}
		return v.UTC().Format("'2006-01-02 15:04:05.000000'")
	default:
		return fmt.Sprint(v)
	}
}
