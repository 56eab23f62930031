package screen

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/stages/pool"
)

const now = 1789200000

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("CEST", 2*3600)
	m.Run()
}

func usage(kind string, used float64, resetIn int64) pool.Window {
	return pool.Window{Kind: kind, Name: kind, Used: &used, ResetAt: now + resetIn, ReadAt: now - 3540}
}

func TestStatus(t *testing.T) {
	filling := usage("5h", 62, 9000)
	filling.ExhaustsAt = now + 3000
	s := &pool.Snapshot{
		Time: time.Unix(now, 0), Listed: true,
		Rows: []pool.Row{
			{Account: "a", Name: "alpha", Plan: "plus", Family: "codex", State: pool.OK, Windows: []pool.Window{filling, usage("7d", 99.9, 90000)},
				Past: []pool.Span{{From: now - 86400, To: now - 64000}}},
			{Account: "a", Name: "alpha", Family: "gpt-reserve", State: pool.OK, Windows: []pool.Window{usage("7d", 3, 500)}},
			{Account: "a", Name: "alpha", Family: "spark", State: pool.Blocked, ReturnsAt: now + 500, Windows: []pool.Window{usage("5h", 100, 500)}},
			{Account: "b", Seat: "1", Family: "codex", State: pool.Blocked, Block: &pool.Block{Reason: "auth", Since: now - 60}, ObservedAt: now - 60},
			{Account: "b", Seat: "2", Plan: "prolite", Family: "codex", State: pool.Blocked, ReturnsAt: now + 400000, Windows: []pool.Window{usage("7d", 100, 400000)},
				Block: &pool.Block{Reason: "quota", Window: "7d", Since: now - 7200, Until: now + 400000, Refusals: 2}},
			{Account: "c", Family: "codex", State: pool.OK},
		},
		Totals: pool.Totals{Accounts: 4, Available: 2, Blocked: 2, NextResetAt: now + 400000, ExhaustsAt: now + 7200},
	}
	assert.Equal(t, `
ACCOUNT  PLAN     STATE    USED          RESETS  USED          RESETS  AGE
b/2      prolite  blocked                        7d █████ 100%  4d15h  59m
 └ 7d limit reached 2h00m ago, back in 4d15h (Sep 17 01:06 CEST), 2 refusals
b/1               blocked                                              1m
 └ needs a new login or reactivation, since 1m ago
alpha    plus     ok       5h ███░░  62%  2h30m  7d ████░  99%  1d01h  59m
 └ at this pace 5h is full in 50m
 └ spark: blocked, 5h at 100%, back in 8m
c                 ok                                                   -

BLOCKED  1d00h ago                                            now  TOTAL
b/2      ···················································█████  2h00m
b/1      ·······················································▄  1m
alpha    ███████████████·········································  6h13m
c        ························································  -

Pool at 2026-09-12 10:00 CEST: 2 of 4 available, 2 blocked
Next back: b/2 in 4d15h (Sep 17 01:06 CEST)
At this pace the pool runs dry in 2h00m (Sep 12 12:00 CEST)
`, "\n"+Status(s, Style{}, 24*time.Hour))
}

func snapshotOf(listed bool, rows ...pool.Row) *pool.Snapshot {
	s := &pool.Snapshot{Time: time.Unix(now, 0), Rows: rows, Listed: listed}
	for i := range rows {
		if rows[i].Family == "codex" {
			s.Totals.Add(&rows[i])
		}
	}
	return s
}

func TestStatusOfPausesAndHolds(t *testing.T) {
	s := snapshotOf(true,
		pool.Row{Account: "a", Family: "codex", State: pool.Paused, Block: &pool.Block{Reason: "quota", Window: "5h", Since: now - 60, Until: now + 120}},
		pool.Row{Account: "b", Family: "codex", State: pool.Benched, BenchedUntil: now + 600, ReturnsAt: now + 600},
		pool.Row{Account: "b", Family: "spark", State: pool.Benched, BenchedUntil: now + 600, ReturnsAt: now + 600},
		pool.Row{Account: "c", Family: "codex", State: pool.OK, BenchedUntil: now + 90000},
		pool.Row{Account: "d", Family: "codex", State: pool.OK, BenchedUntil: now - 1},
	)
	assert.Equal(t, `
ACCOUNT  PLAN  STATE    AGE
b              benched  -
 └ benched by codex-lb after a 429; the hold ends in 10m (Sep 12 10:10 CEST)
c              ok       -
 └ codex-lb shows a hold until Sep 13 11:00 CEST that has outlasted its cause
d              ok       -
a              paused   -
 └ 5h limit reached 1m ago, resets in 2m (Sep 12 10:02 CEST)

Pool at 2026-09-12 10:00 CEST: 2 of 4 available, 1 blocked, 1 benched, 1 paused
Next back: b in 10m (Sep 12 10:10 CEST)
`, "\n"+Status(s, Style{}, 0))
}

func TestStatusWithNoStoreClaimsNoEmptyPool(t *testing.T) {
	blocked := pool.Row{Account: "a", Family: "codex", State: pool.Blocked, Block: &pool.Block{Reason: "auth", Since: now}}
	fromLogs, fromStore := Status(snapshotOf(false, blocked), Style{}, 0), Status(snapshotOf(true, blocked), Style{}, 0)
	assert.Contains(t, fromLogs, "none seen available, 1 blocked\nWith no store, the pool is only what the logs have shown")
	assert.Contains(t, fromStore, "0 of 1 available")
	assert.NotContains(t, fromStore, "logs")
}

func TestTheWidestStatusFits80ColumnsAndColourChangesNothingElse(t *testing.T) {
	s := &pool.Snapshot{Time: time.Unix(now, 0), Totals: pool.Totals{Accounts: 200, NextResetAt: now + 2500000}}
	for i := range 200 {
		r := pool.Row{
			Account: fmt.Sprintf("00000000-0000-4000-8000-%012d", i), Seat: "11111111", Plan: "free_workspace", Family: "codex", State: pool.OnCredits,
			Windows: []pool.Window{usage("5h", 1e6, 17000), usage("1d", 100, 86000), usage("7d", -5, 600000), usage("30d", 100, 2500000)},
		}
		if i%2 == 0 {
			r.Name, r.State, r.ReturnsAt = strings.Repeat("名", 20), pool.Blocked, now+2500000
			r.Block = &pool.Block{Reason: "quota", Window: "30d", Since: now - 2000000, Refusals: 12345}
		}
		model := r
		model.Family = strings.Repeat("m", 128)
		s.Rows = append(s.Rows, r, model)
	}
	plain := Status(s, Style{}, 30*24*time.Hour)
	for line := range strings.Lines(plain) {
		assert.LessOrEqual(t, columns.StringWidth(line), 80, line)
	}
	assert.Contains(t, plain, "199 ", "ids that differ only at their ends stay apart")
	coloured := Status(s, Style{Color: true}, 30*24*time.Hour)
	assert.NotEqual(t, plain, coloured)
	assert.Equal(t, plain, regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, ""))

	screenful := Redraw(plain, 24)
	assert.Equal(t, 23, strings.Count(screenful, "\n"))
	assert.Contains(t, screenful, "Pool at")
}
