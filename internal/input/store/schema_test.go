package store

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

func check(t *testing.T, arg string) error {
	t.Helper()
	loc, ok := Parse(arg)
	require.True(t, ok)
	return Check(t.Context(), loc)
}

func TestCheck(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, s *storetest.Store) {
		t.Helper()
		require.NoError(t, check(t, s.Arg))
		s.Exec(`alter table accounts drop column codex_installation_id`)
		require.ErrorContains(t, check(t, s.Arg), "no column accounts.codex_installation_id; quotalog reads the database of codex-lb 1.21 or later")
		s.Exec(`drop table usage_history`)
		require.ErrorContains(t, check(t, s.Arg), "it is not codex-lb's database")
	})

	path := filepath.Join(t.TempDir(), "store.db")
	require.EqualError(t, check(t, path), "cannot read the store "+fileAt(path).name+": no such file or directory")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("CANARY ", 1000)), 0o600))
	require.ErrorContains(t, check(t, filepath.Dir(path)), "file is not a database")
}

func TestDamagedFileIsUnreadable(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	s.Fill(storetest.Synthetic{Accounts: 8, Start: start, Length: 6 * time.Hour})
	data, err := os.ReadFile(s.Arg)
	require.NoError(t, err)
	clear(data[len(data)/3 : len(data)/3+16384])
	require.NoError(t, os.WriteFile(s.Arg, data, 0o600))
	r := newRig(t, s.Arg).open(source.Run{})
	r.round(-1)
	require.Len(t, r.Progress().Unreadable, 1)
	assert.ErrorContains(t, r.Progress().Unreadable[0], "malformed")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestGrantedColumnsAreEnough(t *testing.T) {
	t.Parallel()
	server := storetest.StartPostgres(t)
	s := server.NewStore(t)
	s.Exec(`create role quotalog login password ?; alter table accounts drop column delete_requested_at`, storetest.Password)
	url, grants := server.URL("quotalog", "codex_lb1"), readFile(t, "../../../deploy/grants.sql")
	require.ErrorContains(t, check(t, url), "this role may not select accounts.id")
	refused := check(t, strings.Replace(url, "-password", "-mistyped", 1))
	require.ErrorContains(t, refused, "password authentication failed")
	assert.NotContains(t, refused.Error(), "CANARY")

	s.Exec(grants)
	s.Exec(`alter table accounts add column delete_requested_at timestamp`)
	require.NoError(t, check(t, url), "an upgrade of codex-lb needs no new grant at once")
	s.Exec(grants)
	spark := poll(a, 1, 1)
	spark.Spark = true
	s.Add(a, b, spark, poll(a, 1, 1), served(a, 2), storetest.Key{ID: "k", Name: "n"})
	s.Exec(`update accounts set delete_requested_at = ? where id = ?`, at(3), b.Handle)

	limited, owner := newRig(t, url), newRig(t, s.Arg)
	for _, logTime := range []time.Time{{}, at(1.5)} {
		assert.Equal(t, owner.readAll(source.Run{LogTime: logTime}), limited.readAll(source.Run{LogTime: logTime}))
	}
	cached := source.Run{State: new(state.State)}
	owner.readAll(cached)
	assert.True(t, limited.Intact(t.Context(), cached), "another user has the same position")
}

func TestGrantsAndDocsListTheColumnsThatAreRead(t *testing.T) {
	t.Parallel()
	grants, docs := readFile(t, "../../../deploy/grants.sql"), readFile(t, "../../../docs/store.md")
	words := func(text string, pattern string) (all []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			all = append(all, regexp.MustCompile(`\w+`).FindAllString(match[1], -1)...)
		}
		return all
	}
	for _, table := range needed {
		want := strings.Fields(table.columns)
		if table.table == "accounts" {
			want = append(want, optionalColumn)
		}
		assert.Equal(t, want, words(grants, `\(([^)]*)\)\s+ON `+table.table+` `))
		assert.Equal(t, want, words(docs, "(?m)^\\| `"+table.table+"` \\|(.*)"))
	}
}

func TestRecordedStores(t *testing.T) {
	t.Parallel()
	packed, err := gzip.NewReader(strings.NewReader(readFile(t, "../../../fixtures/stores/release-1.21.db.gz")))
	require.NoError(t, err)
	data, err := io.ReadAll(packed)
	require.NoError(t, err)
	oldest := filepath.Join(t.TempDir(), "store.db")
	require.NoError(t, os.WriteFile(oldest, data, 0o600))

	for path, want := range map[string]string{
		"../../../fixtures/stores": "a active, b held, c held, d paused, e active, f locked_out",
		oldest:                     "a active, b active, c active, d paused, e locked_out, f active",
	} {
		g := newRig(t, path)
		g.clock = time.Date(2027, 1, 3, 0, 0, 0, 0, time.UTC)
		r := g.open(source.Run{})
		turns := r.round(-1)
		var pool []string
		for _, m := range positionIn(r.saved(), g.loc.name).Members {
			pool = append(pool, m.Account[:1]+" "+string(m.Standing))
		}
		slices.Sort(pool)
		assert.Equal(t, want, strings.Join(pool, ", "))
		readings := slices.DeleteFunc(turns, func(t *turn.Turn) bool { return len(t.Readings) == 0 })
		assert.Greater(t, len(readings), 10)
		assert.NotContains(t, strings.Join(brief(readings), "\n"), "?", "each poll's rows are one reading")
	}
}
