package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline/source"
)

func TestFind(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("CODEX_LB_DATA_DIR", " ")
	t.Setenv("CODEX_LB_DATABASE_URL", "")
	usual := filepath.Join(home, ".codex-lb")
	dir, _ := dataDir(true)
	assert.Equal(t, "/var/lib/codex-lb", dir)
	dir, _ = dataDir(false)
	assert.Equal(t, usual, dir)

	require.NoError(t, os.Mkdir(usual, 0o700))
	loc, err := Find()
	require.ErrorIs(t, err, ErrNotFound)
	require.ErrorContains(t, err, ".codex-lb/store.db (the default); name codex-lb's data folder")
	assert.Equal(t, usual, loc.Dir)

	found := func(dir, path string) {
		t.Helper()
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		loc, err := Find()
		require.NoError(t, err)
		assert.Equal(t, []string{dir, path}, []string{loc.Dir, loc.Path()})
	}
	found(usual, filepath.Join(usual, "store.db"))
	t.Setenv("CODEX_LB_DATA_DIR", " ~ ")
	found(home, filepath.Join(home, "store.db"))
	t.Setenv("CODEX_LB_DATABASE_URL", "sqlite+aiosqlite:///~/a%20b.sqlite?timeout=5")
	found(home, filepath.Join(home, "a%20b.sqlite"))

	t.Setenv("CODEX_LB_DATABASE_URL", "mysql://u:CANARY@db/x")
	_, err = Find()
	require.ErrorContains(t, err, "CODEX_LB_DATABASE_URL is no URL of")
	assert.NotContains(t, err.Error(), "CANARY")
}

func TestParseFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b?#%41")
	require.NoError(t, os.Mkdir(dir, 0o700))
	s := storetest.SQLite(t)
	s.Add(a)
	path, copied, link := filepath.Join(dir, "store.db"), filepath.Join(dir, "copy"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Rename(s.Arg, path))
	require.NoError(t, os.Link(path, copied))
	require.NoError(t, os.Symlink(dir, link))
	for _, arg := range []string{dir, path, copied, link, "sqlite:///" + link + "/store.db"} {
		assert.Len(t, newRig(t, arg).readAll(source.Run{}), 2, arg)
	}
	assert.Equal(t, newRig(t, dir).loc.String(), newRig(t, link).loc.String())

	text := filepath.Join(dir, "notes.db")
	require.NoError(t, os.WriteFile(text, []byte("a file of another kind"), 0o600))
	for _, arg := range []string{text, filepath.Dir(dir), "-", "app.log", os.DevNull, "sqlite:///:memory:", "postgres:/u:CANARY@db/x.db"} {
		_, ok := Parse(arg)
		assert.False(t, ok, arg)
	}
}

func TestParseURLs(t *testing.T) {
	for _, tt := range []struct{ url, name, user, password string }{
		{"postgresql+asyncpg://u:CANARY@db:5433/lb", "postgresql://db:5433/lb", "u", "CANARY"},
		{"postgres://u:a/CANARY?b#%zz@db/lb?ssl=require&prepared_statement_cache_size=0", "postgresql://db/lb", "u", "a/CANARY?b#%zz"},
		{"postgres://u%40corp:CANARY%40@x@db/lb", "postgresql://db/lb", "u@corp", "CANARY@@x"},
		{"postgres://u:x?y=CANARY@db/lb", "postgresql://db/lb", "u", "x?y=CANARY"},
		{"postgresql://db:5432/lb?user=u&password=x@CANARY", "postgresql://db:5432/lb", "u", "x@CANARY"},
		{"postgresql://db:5432/lb?connect_timeout=3&user=u&password=x@CANARY", "postgresql://db:5432/lb", "u", "x@CANARY"},
		{"postgresql://u@/lb?host=/run/pg", "postgresql:///lb?host=%2Frun%2Fpg", "u", ""},
		{"postgresql://u@[::1]:5432/lb", "postgresql://[::1]:5432/lb", "u", ""},
	} {
		loc, ok := Parse(tt.url)
		require.True(t, ok, tt.url)
		assert.Equal(t, tt.name, loc.String())
		assert.NotContains(t, fmt.Sprintf("%v %+v %#v %s", loc, loc, loc, loc.server.url), "CANARY")
		config, err := pgconn.ParseConfig(loc.server.url)
		require.NoError(t, err, tt.url)
		assert.Equal(t, []string{tt.user, tt.password, "lb"}, []string{config.User, loc.server.password, config.Database})
		assert.NotContains(t, config.RuntimeParams, "ssl")
	}
	// Neither can be parsed, so neither is dialled.
	for _, url := range []string{"postgres://u:CANARY/lb", "postgres://u:CANARY@127.0.0.1:port/lb"} {
		err := check(t, url)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "CANARY")
	}
}

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		`unknown command "postgresql://u:CANARY@db/lb" for`: `unknown command "postgresql://u:***@db/lb" for`,
		"postgres+asyncpg://u:a b@CANARY/@db":               "postgres+asyncpg://u:***@db",
		"open postgres:/u:CANARY@db/lb: no such file":       "open postgres:***@db/lb: no such file",
		"postgres//u:CANARY@db":                             "postgres//u:***@db",
		"postgres//u:/CANARY@db":                            "postgres//u:***@db",
		"u:*CANARY@db":                                      "u:***@db",
		"postgres://u:CANARY/lb":                            "postgres://u:***",
		"host=db password = 'a CANARY' user=u":              "host=db password = *** user=u",
		"postgres://db/lb?password=CANARY&user=u":           "postgres://db/lb?password=***&user=u",
	} {
		assert.Equal(t, want, Mask(text))
		assert.Equal(t, want, Mask(want))
	}
	for _, text := range []string{"postgres://u@db:5432/lb", "postgresql://db:5432/lb: refused", "open /run/quotalog@a/x: denied", "at 12:30: http://loki:3100/x"} {
		assert.Equal(t, text, Mask(text))
	}
}
