package check_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sevenDays = 7 * 24 * time.Hour

// takeAnything lets Loki load a long history soon, and keep it whatever its age.
var takeAnything = []string{
	"-distributor.ingestion-rate-limit-mb=1000", "-distributor.ingestion-burst-size-mb=1000", "-validation.reject-old-samples=false",
	"-compactor.retention-enabled=false",
}

func TestLokiAnswersEqualTheTruth(t *testing.T) {
	t.Parallel()
	s := startTenants(t, takeAnything...)
	a := loadArchive(t)
	end := time.Unix(int64(a.End), 0).Truncate(time.Minute)
	check := func(t *testing.T, loki server) {
		t.Helper()
		v := quotaView(t, loki, end, sevenDays)
		a.checkHistory(t, v)
		a.checkCounts(t, v)
		for back := time.Duration(0); back < 6*time.Hour; back += 47 * time.Minute {
			v.end = end.Add(-back)
			a.checkPresent(t, v)
		}
	}

	whole := s.replay(t, "whole", a.folder)
	flush(t, whole)
	day := quotaView(t, whole, end, 24*time.Hour)
	once := day.everyAnswer(t)
	assertUnchanged := func(t *testing.T, v view, titles ...string) {
		t.Helper()
		now := v.everyAnswer(t)
		for _, title := range titles {
			assert.True(t, slices.Equal(once[title], now[title]), "%s has changed", title)
		}
	}
	titles := slices.Collect(maps.Keys(once))

	t.Run("once", func(t *testing.T) { check(t, whole) })
	t.Run("twice", func(t *testing.T) {
		check(t, s.replay(t, "whole", a.folder))
		assertUnchanged(t, day, titles...)
	})
	// Loki hides some plain repeats by itself, but never those in another stream.
	t.Run("relabelled", func(t *testing.T) {
		check(t, s.replay(t, "whole", "--loki.external-labels=copy=2", a.folder))
		const copies = `sum by (copy) (count_over_time({service_name="quotalog", codexlb_event="state"} [1h]))`
		require.Len(t, whole.instant(t, copies, end), 2)
		assertUnchanged(t, day, slices.DeleteFunc(titles, func(title string) bool { return title == "Events" })...)
	})
	t.Run("split", func(t *testing.T) {
		for _, half := range a.split(t) {
			s.replay(t, "split", half)
		}
		check(t, s.tenant("split"))
		assertUnchanged(t, quotaView(t, s.tenant("split"), end, day.span), "Refusals", "Errors by class", "Quota at each refusal", "Credit balance")
	})
}

// flush moves the entries to storage, where a week of them would be.
func flush(t *testing.T, s server) {
	t.Helper()
	_, err := s.call(t, http.MethodPost, "/flush")
	require.NoError(t, err)
	await(t, "the flush", func() bool {
		metrics, err := s.call(t, http.MethodGet, "/metrics")
		require.NoError(t, err)
		return strings.Contains(string(metrics), "ingester_flush_queue_length 0\n")
	})
}

// everyAnswer gives each panel's series as sorted text.
func (v view) everyAnswer(t *testing.T) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	for _, p := range v.board {
		for _, s := range slices.Concat(v.answers(t, p.Title)...) {
			all[p.Title] = append(all[p.Title], fmt.Sprint(s.Metric, s.Values))
		}
		slices.Sort(all[p.Title])
	}
	return all
}

// checkHistory compares every minute of every account.
func (a archive) checkHistory(t *testing.T, v view) {
	t.Helper()
	type minute struct {
		account string
		unix    int64
	}
	got := map[minute]float64{}
	for _, s := range v.series(t, "Time blocked") {
		for _, p := range s.Values {
			got[minute{s.Metric[accountLabel], p.Time.Unix()}] += p.Number
		}
	}
	var wrong []string
	for at := v.end.Add(-v.span); !at.After(v.end); at = at.Add(time.Minute) {
		blocked, unsure := a.blocked(at)
		for _, account := range a.Accounts {
			want := 0.0
			if _, is := blocked[account]; is {
				want = 60
			}
			if got[minute{account, at.Unix()}] != want && !unsure[account] {
				wrong = append(wrong, fmt.Sprint(account, " at ", at.Unix()))
			}
		}
	}
	assert.Empty(t, wrong[:min(len(wrong), 10)], "%d minutes are wrong", len(wrong))
	t.Logf("%d episodes, %d blocked minutes", len(a.Episodes), len(got))

	v.span = 24 * time.Hour
	timeline := v.board.panel(t, "State")
	for _, s := range v.series(t, timeline.Title) {
		for _, p := range s.Values {
			blocked, unsure := a.blocked(p.Time)
			if _, is := blocked[s.Metric[accountLabel]]; !unsure[s.Metric[accountLabel]] {
				require.Equal(t, is, timeline.word(p.Number) == "blocked", "the state of %s at %s", s.Metric[accountLabel], p.Time)
			}
		}
	}
}

func (a archive) checkCounts(t *testing.T, v view) {
	t.Helper()
	v.end, v.span = v.end.Add(time.Minute), v.span+2*time.Minute
	assert.Equal(t, a.refusals(), sums(v.series(t, "Refusals"), accountLabel))
	assert.Equal(t, map[string]float64{"overload": a.Errors}, sums(v.series(t, "Errors by class"), "codexlb_error_class"))
	overAll := strings.ReplaceAll(recipe(t, "How often was an account refused?"), "[1d]", "[8d]")
	assert.Equal(t, a.refusals(), sums(v.instant(t, overAll, v.end), accountLabel))
}

func (a archive) checkPresent(t *testing.T, v view) {
	t.Helper()
	blocked, unsure := a.blocked(v.end)
	if len(unsure) > 0 {
		return
	}
	assert.InDelta(t, len(a.Accounts)-len(blocked), v.stat(t, "Available"), 0)
	want := slices.Collect(maps.Keys(blocked))
	require.Len(t, v.table(t, "Who is out"), len(want))
	for account, e := range blocked {
		v.account = account
		r := v.table(t, "Who is out")[0]
		assert.Equal(t, e.Window+" limit reached", r["Why"])
		assert.InDelta(t, e.Until*1000, r.number(t, "Back at"), 1000)
		assert.InDelta(t, e.Until-seconds(v.end), r.number(t, "Back in"), 2)
	}
	for _, query := range []string{recipe(t, "Who is blocked?"), loadRules(t, lokiRules)[0].Expr} {
		assert.ElementsMatch(t, want, slices.Collect(maps.Keys(sums(v.instant(t, query, v.end), accountLabel))), query)
	}
}
