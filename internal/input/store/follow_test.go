package store

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

func TestFollow(t *testing.T) {
	t.Parallel()
	onBoth(t, map[string]func(*storetest.Store, *rig){
		"fresh rows wait for their neighbours": testSettling, "late rows": testLateRows, "a poll in two commits": testSplitPoll,
		"reused ids": testReusedIDs, "retention": testRetention, "migration": testMigration, "clocks": testClocks,
		"changes of accounts": testChanges, "kills": testKills, "second reader": testSecondReader, "any step": testAnyStep,
	})
}

func (g *rig) follow(from *state.State) *run { return g.open(source.Run{State: from, Follow: true}) }

// following gives a reader that has read all up to second 10.
func (g *rig) following() *run {
	r := g.follow(nil)
	require.NotEmpty(g.t, r.at(10))
	return r
}

func testSettling(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a)
	r := g.following()
	s.Add(served(a, 19), served(a, 19.9))
	assert.Equal(t, []string{"19 a completion"}, r.at(20))
	assert.Equal(t, at(20).Add(-settling), r.Progress().Complete)
	s.Add(poll(a, 19.8, 1))
	assert.Equal(t, []string{"19.8 a codex 1 10", "19.9 a completion"}, r.at(21))
	assert.Empty(t, r.at(22))
	assert.EqualValues(t, 4, r.Progress().Rows)
}

func testLateRows(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, poll(a, 1, 1), poll(a, 3, 2), poll(a, 9, 3), served(a, 2), served(a, 4), served(a, 8))
	s.Exec(`delete from usage_history where id in (3, 4); delete from request_logs where id = 2`)
	r := g.following()
	s.Exec(`insert into request_logs (id, account_id, requested_at, request_id, model, status) values (2, ?, ?, 'r', 'm', 'success')`, a.Handle, at(4))
	s.Exec(`insert into usage_history (id, account_id, recorded_at, used_percent, window_minutes) values (3, ?, ?, 2, 300)`, a.Handle, at(3))
	s.Add(served(a, 5))
	r = g.follow(r.saved())
	g.clock = at(20)
	late := r.round(-1)
	assert.Equal(t, []string{"4 a completion", "5 a completion"}, brief(late), "a newer reading has outdated the late one")
	assert.Equal(t, at(9), late[0].Time)
	assert.Empty(t, r.at(30))
}

func testSplitPoll(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a)
	r := g.following()
	s.Add(storetest.Reading{Account: a, At: at(11), Primary: storetest.FiveHours(1, at(18000))})
	assert.Equal(t, []string{"11 a codex 1 ?"}, r.at(12))
	s.Add(storetest.Reading{Account: a, At: at(13), Secondary: storetest.Week(100, at(600000))})
	assert.Equal(t, []string{"11 a codex 1 100"}, r.at(14))

	// The second row is there, but still too fresh to count as read.
	whole := poll(a, 70, 2)
	whole.Gap = 300 * time.Millisecond
	s.Add(whole)
	assert.Equal(t, []string{"70 a codex 2 10"}, r.at(70.7))
	assert.Empty(t, r.at(72))
}

func testReusedIDs(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, b, poll(a, 1, 1), poll(b, 2, 1), poll(b, 3, 2))
	r := g.following()
	s.Delete(b)
	if s.Server != nil { // as a restored dump does
		s.Exec(`select setval('usage_history_id_seq', 2)`)
	}
	s.Add(poll(a, 11, 2), poll(a, 12, 3), poll(a, 13, 4))
	assert.Equal(t, []string{"11 a codex 2 10", "12 a codex 3 10", "13 a codex 4 10"}, r.at(20))
	assert.Equal(t, []string{"20 b removed"}, r.at(21))
}

func testRetention(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, poll(a, 1, 1), poll(a, 2, 2), served(a, 3))
	r := g.following()
	s.Exec(`delete from usage_history where recorded_at < ?; delete from request_logs`, at(2))
	assert.Empty(t, r.at(11))
	s.Add(served(a, 12), poll(a, 13, 2))
	assert.Equal(t, []string{"12 a completion", "13 a codex 2 10 unchanged"}, r.at(14))
}

func testMigration(s *storetest.Store, g *rig) {
	t := g.t
	s.Exec(`alter table accounts drop column delete_requested_at`)
	s.Add(a, b)
	r := g.following()
	complete := r.Progress().Complete
	s.Add(served(a, 11))
	s.Exec(`alter table request_logs rename to request_logs_new`)
	assert.Empty(t, r.at(20))
	assert.Len(t, r.Progress().Unreadable, 1)
	assert.Equal(t, complete, r.Progress().Complete)

	s.Exec(`alter table request_logs_new rename to request_logs; alter table accounts add column delete_requested_at timestamp;
		update accounts set delete_requested_at = ? where id = ?`, at(25), b.Handle)
	assert.Equal(t, []string{"11 a completion"}, r.at(30))
	assert.Empty(t, r.Progress().Unreadable)
	assert.Equal(t, []string{"30 b removed"}, r.at(31))
	s.Delete(b)
	assert.Empty(t, append(r.at(40), r.at(41)...))
}

func testClocks(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, poll(a, 1, 1))
	r := g.following()
	s.Add(served(a, 9000), poll(a, 11, 2))
	assert.Equal(t, []string{"11 a codex 2 10", "9000 a completion"}, r.at(12))
	s.Add(served(a, 13), poll(a, 9001, 9), poll(a, 14, 3))
	assert.Equal(t, []string{"13 a completion", "14 a codex 3 10"}, r.at(15), "a later row has outdated the reading from the future")
	s.Add(poll(a, 9100, 4))
	assert.Equal(t, []string{"9100 a codex 4 10"}, r.at(9200), "nothing comes again when its time does")

	r = g.follow(r.saved())
	s.Add(poll(a, 5000, 5))
	s.SetStatus(a, "paused", time.Time{}, time.Time{})
	assert.Equal(t, []string{"5000 a codex 5 10"}, r.at(5001), "the clock was set back")
	assert.Equal(t, []string{"5001 a paused"}, r.at(5002))
}

func testChanges(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, poll(a, 1, 1))
	r, now := g.following(), 10.0
	seen := func() []*turn.Turn {
		now += 10
		r.at(now)
		g.clock = at(now + 1)
		return r.round(-1)
	}
	s.SetStatus(a, "rate_limited", at(500), at(19))
	assert.Equal(t, []string{"19.999999 a held"}, brief(seen()))
	s.SetStatus(a, "rate_limited", at(600), at(19))
	assert.Equal(t, at(600).Unix(), seen()[0].Member.HeldUntil)
	s.SetStatus(a, "active", at(600), time.Time{})
	assert.Equal(t, []string{"40 a active"}, brief(seen()))
	s.Exec(`update accounts set alias = 'x', plan_type = 'pro'`)
	renamed := seen()[0]
	assert.Equal(t, "x pro", renamed.Alias+" "+renamed.Plan)
	s.Exec(`update accounts set codex_installation_id = 'new'`)
	reseated := seen()
	assert.Equal(t, []string{"60 a removed", "60 a active"}, brief(reseated))
	assert.Equal(t, []string{a.Seat, "new"}, []string{reseated[0].Seat, reseated[1].Seat})

	imported := storetest.NewAccount('b', at(65.2))
	s.Add(imported, poll(imported, 65.3, 1), poll(a, 66, 1))
	assert.Equal(t, []string{"65.3 b active", "65.3 b codex 1 10", "66 a codex 1 10"}, r.at(70))
	s.Add(c, poll(c, 5, 100))
	assert.Equal(t, []string{"69.4 c active", "5 c codex 100 10"}, r.at(80), "rows that are older than the last look get their account")
}

func testKills(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, b, poll(a, 1, 1))
	s.SetStatus(b, "paused", time.Time{}, time.Time{})
	r := g.follow(nil)
	first := r.at(10)
	s.SetStatus(b, "active", time.Time{}, time.Time{})
	first = append(first, append(r.at(20), r.at(21)...)...)

	g.restart()
	r = g.follow(nil)
	assert.Equal(t, first, r.at(30), "with no state saved, all comes again as it was")
	saved := r.saved()
	r.Reader.(source.Releaser).Release()
	journal, err := os.ReadFile(g.opts.Journal)
	require.NoError(t, err)
	assert.NotContains(t, string(journal), b.ID)
	info, err := os.Stat(g.opts.Journal)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	s.SetStatus(a, "paused", time.Time{}, time.Time{})
	r.at(40)
	g.restart()
	s.SetStatus(a, "active", time.Time{}, time.Time{})
	r = g.follow(copyOf(t, saved))
	assert.Equal(t, []string{"40 a paused", "50 a active"}, append(r.at(50), r.at(51)...))

	g.restart()
	assert.Equal(t, []string{"census", "0 a active", "0 b active", "1 a codex 1 10"}, g.follow(nil).at(60), "the state was deleted, the journal was not")

	g.restart()
	require.NoError(t, os.WriteFile(g.opts.Journal, []byte("{"), 0o600))
	s.Delete(b)
	r = g.follow(saved)
	assert.Equal(t, []string{"70 b removed"}, append(r.at(70), r.at(71)...))
}

func testSecondReader(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a)
	stuck := g.following()
	ahead := g.follow(stuck.saved())
	s.SetStatus(a, "paused", time.Time{}, time.Time{})
	ahead.at(20)
	s.SetStatus(a, "active", time.Time{}, time.Time{})
	assert.Equal(t, []string{"20 a paused"}, ahead.at(30))

	assert.Equal(t, []string{"20 a paused", "30 a active"}, stuck.at(40))
	stuck.Reader.(source.Releaser).Release()
	assert.Equal(t, []string{"30 a active"}, ahead.at(41))
	assert.Empty(t, stuck.at(50))
}

// A run that is stopped after each Step, while rows keep coming, gives what one run does.
func testAnyStep(s *storetest.Store, g *rig) {
	t := g.t
	s.Add(a, b)
	s.SetStatus(b, "rate_limited", at(500), at(3))
	var got []*turn.Turn
	saved := new(state.State)
	for i := range 16 {
		if i < 6 {
			s.Add(poll(a, float64(10*i+1), float64(i/2)), served(b, float64(10*i+1)), served(a, float64(10*i+2)))
		}
		r := g.follow(saved)
		got, saved = append(got, r.round(2+i%2)...), r.saved()
		r.Close()
		assert.Less(t, len(positionIn(saved, g.loc.name).Covers), 3)
	}
	assert.Equal(t, g.readAll(source.Run{}), got)
}

func TestReplacedFile(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	s.Add(a, b, poll(a, 1, 1), poll(b, 2, 1), poll(a, 3, 2))
	r := newRig(t, s.Arg).following()

	require.NoError(t, os.Rename(s.Arg, s.Arg+".corrupt"))
	assert.Empty(t, r.at(20))
	require.ErrorIs(t, r.Progress().Unreadable[0], os.ErrNotExist)

	recovered := storetest.SQLite(t)
	recovered.Add(a, poll(a, 3, 2), poll(a, 21, 3))
	require.NoError(t, os.Rename(recovered.Arg, s.Arg))
	assert.Equal(t, []string{"21 a codex 3 10", "30 b removed"}, append(r.at(30), r.at(31)...))
}

func TestPostgresCommitsLateAndRestarts(t *testing.T) {
	t.Parallel()
	server := storetest.StartPostgres(t)
	s := server.NewStore(t)
	s.Add(a)
	r := newRig(t, s.Arg).following()

	slow, err := pgconn.Connect(t.Context(), s.Arg)
	require.NoError(t, err)
	require.NoError(t, slow.Exec(t.Context(), "begin;"+storetest.SQL(served(a, 11))).Close())
	s.Add(served(a, 12))
	assert.Equal(t, []string{"12 a completion"}, r.at(20))
	require.NoError(t, slow.Exec(t.Context(), "commit").Close())
	require.NoError(t, slow.Close(t.Context()))
	assert.Equal(t, []string{"11 a completion"}, r.at(30))

	server.Stop()
	assert.Empty(t, r.at(40))
	assert.Equal(t, at(30).Add(-settling), r.Progress().Complete)
	assert.Regexp(t, `^cannot read the store postgresql://127.0.0.1:\d+/codex_lb1: .*connection refused$`, r.Progress().Unreadable[0].Error())
	server.Start()
	s.Add(served(a, 41))
	assert.Equal(t, []string{"41 a completion"}, r.at(50))
	assert.Empty(t, r.Progress().Unreadable)
}

func TestStoreThatAppearsLateSendsNoHistory(t *testing.T) {
	t.Parallel()
	s, path := storetest.SQLite(t), filepath.Join(t.TempDir(), "store.db")
	s.Add(a, served(a, 1), served(a, 30))
	r := newRig(t, path).follow(nil)
	assert.Empty(t, r.at(10))
	other := storetest.SQLite(t)
	other.Add(b, served(b, 20))
	_, err := pipeline.Replay(t.Context(), slog.DiscardHandler, nil, pipeline.Options{State: r.state, Sources: []source.Source{newRig(t, other.Arg).Source}})
	require.NoError(t, err)
	require.NoError(t, os.Rename(s.Arg, path))
	assert.Equal(t, []string{"20 a active", "census", "30 a completion"}, r.at(40))
}

func TestUnexplainedHolds(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	s.Add(a, b, c, poll(a, 1, 100), poll(b, 1, 99))
	s.SetStatus(a, "rate_limited", at(500), at(2))
	s.SetStatus(b, "rate_limited", at(500), at(3))
	s.SetStatus(c, "rate_limited", at(50), at(4))
	refusals, err := UnexplainedHolds(t.Context(), fileAt(s.Arg), at(100))
	require.NoError(t, err)
	assert.Equal(t, []time.Time{at(3).Local()}, refusals)
}

func TestStoresKeepSeparatePositions(t *testing.T) {
	t.Parallel()
	shared := new(state.State)
	for _, of := range []storetest.Account{a, b} {
		s := storetest.SQLite(t)
		s.Add(of, served(of, 1))
		g := newRig(t, s.Arg)
		assert.Len(t, g.readAll(source.Run{State: shared}), 3)
		assert.Empty(t, g.readAll(source.Run{State: shared}))
	}
}

func TestProblemsThatHideNoOtherRow(t *testing.T) {
	t.Parallel()
	s := storetest.SQLite(t)
	s.Add(a, served(a, 1), served(a, 2))
	s.Exec(`update request_logs set requested_at = '2026-09-01 12:00:0x' where id = 1`)
	g := newRig(t, s.Arg)
	g.use(g.loc, Options{Journal: filepath.Join(s.Arg, "journal.json")})
	r := g.follow(nil)
	var skipped []string
	r.Reader.(*reader).run.OnSkip = func(n skip.Notice) {
		skipped = append(skipped, fmt.Sprint(filepath.Base(n.File), n.Line, string(n.Reason)))
	}
	assert.Equal(t, []string{"census", "0 a active", "2 a completion"}, r.at(10))
	assert.Equal(t, []string{"store.db#request_logs1bad_timestamp"}, skipped)
	assert.ErrorContains(t, r.Progress().Notes[0], "a restart may date the changes of accounts anew")
}
