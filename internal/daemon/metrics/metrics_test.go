package metrics

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/internal/testkit/viewtest"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// TestMain keeps the tests from exporting to the developer's own collector.
func TestMain(m *testing.M) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

// scraped holds values by series, each written as the name and then its labels' values.
type scraped map[string]float64

// scraper gives a function that scrapes one server as it serves a view.
func scraper(t *testing.T) func(daemon.View) scraped {
	t.Helper()
	var current daemon.View
	m, err := New(t.Context(), func() daemon.View { return current }, "test", func(err error) { t.Error(err) })
	require.NoError(t, err)
	return func(v daemon.View) scraped {
		current = v
		all := scraped{}
		for line := range strings.Lines(viewtest.Get(t, m, "/metrics").Body.String()) {
			if series, value, _ := strings.Cut(strings.TrimSpace(line), " "); series != "#" {
				name, labels, _ := strings.Cut(series, "{")
				for i, part := range strings.Split(labels, `"`) {
					if i%2 == 1 {
						name += " " + part
					}
				}
				all[name], err = strconv.ParseFloat(value, 64)
				require.NoError(t, err)
			}
		}
		return all
	}
}

func (s scraped) with(text string) scraped {
	some := scraped{}
	for series, value := range s {
		if strings.Contains(series, text) {
			some[series] = value
		}
	}
	return some
}

var (
	start = viewtest.Start
	hours = synth.Window{Used: 40, Minutes: 300, ResetAt: start.Add(time.Hour)}
	week  = synth.Window{Used: 9, Minutes: 10080, ResetAt: start.Add(48 * time.Hour)}
	a     = synth.Turn{Account: "a", Seat: "s"}
)

func TestEveryMetric(t *testing.T) {
	spark := a.Event(start, `{"type":"codex.rate_limits","rate_limits":{"allowed":true},`+
		`"additional_rate_limits":{"spark":{"allowed":false,"limit_reached":true}}}`)
	v := viewtest.View(t, start, a.Reading(start, hours, week), spark, a.Overload(start), a.Refusal(start, hours))
	v.Snapshot.Rows[0].Windows[1].ExhaustsAt, v.Snapshot.Totals.ExhaustsAt = 1234, 5678
	v.Snapshot.Rows[0].BenchedUntil, v.Snapshot.Listed = 4321, true
	v.Read.Bytes, v.Read.Lines, v.Tally.Skips[skip.BadJSON], v.Delivered = 100, 4, 3, time.Now().Add(-time.Hour)
	v.Delivery = loki.Stats{Delivered: 7, Retried: 2, Failing: true, Refused: map[string]int64{"too_old": 5}}
	v.Snapshot.Rows[0].Windows[1].SizeUSD, v.Snapshot.Totals.State = 90, pool.Empty
	v.Tally.Usage[pool.Caller{KeyID: "k", KeyName: "bot", Client: "cli", Model: "m"}] = tally.Usage{
		Counts: pool.Counts{Requests: 9, Failed: 3, InputTokens: 50, CachedTokens: 40, OutputTokens: 6, CostUSD: 0.5}, Unserved: 2,
	}
	v.Read.Rows, v.Unreadable, v.Flows = 6, []string{"a file"}, []pipeline.Flow{{Stage: "track", In: 8, Out: 9}}
	got := scraper(t)(v)

	for _, m := range Instruments() {
		assert.NotEmpty(t, got.with(m.PrometheusName()), m.Name)
	}
	now, reset := float64(start.Unix()), float64(hours.ResetAt.Unix())
	assert.Equal(t, scraped{
		"codexlb_rate_limit_limit_reached a codex s":      1,
		"codexlb_rate_limit_limit_reached a spark s":      1,
		"codexlb_rate_limit_used_percent a codex s 5h":    100,
		"codexlb_rate_limit_used_percent a codex s 7d":    9,
		"codexlb_rate_limit_reset_at a codex s 5h":        reset,
		"codexlb_rate_limit_reset_at a codex s 7d":        float64(week.ResetAt.Unix()),
		"codexlb_rate_limit_exhausts_at a codex s 7d":     1234,
		"codexlb_quota_failures_total a codex s":          1,
		"codexlb_quota_failures_total a spark s":          0,
		"codexlb_quota_failure_used_percent a codex s 5h": 100,
		"codexlb_quota_failure_reset_after a codex s 5h":  3600,
		"codexlb_errors_total a overload s":               1,
		"codexlb_account_blocked a codex s":               1,
		"codexlb_account_blocked a spark s":               1,
		"codexlb_account_available a codex s":             0,
		"codexlb_account_available a spark s":             0,
		"codexlb_account_blocked_since a quota codex s":   now,
		"codexlb_account_blocked_since a quota spark s":   now,
		"codexlb_account_blocked_until a codex s":         reset,
		"codexlb_account_returns_at a codex s":            reset,
		"codexlb_account_info a plus s":                   1,
		"codexlb_credits_balance a s":                     0,
		"codexlb_pool_accounts":                           1,
		"codexlb_account_state a codex s blocked":         1,
		"codexlb_account_state a spark s blocked":         1,
		"codexlb_account_benched_until a s":               4321,
		"codexlb_pool_paused":                             0,
		"codexlb_pool_benched":                            0,
		"codexlb_pool_listed":                             1,
		"codexlb_pool_available":                          0,
		"codexlb_pool_blocked":                            1,
		"codexlb_pool_next_reset_at":                      reset,
		"codexlb_pool_exhausts_at":                        5678,
		"codexlb_rate_limit_size_usd a codex s 7d":        90,
		"codexlb_pool_state ok":                           0,
		"codexlb_pool_state low":                          0,
		"codexlb_pool_state running_dry":                  0,
		"codexlb_pool_state empty":                        1,
		"codexlb_pool_failed_requests_total":              2,
		"codexlb_usage_requests_total k bot cli m":        9,
		"codexlb_usage_failed_total k bot cli m":          3,
		"codexlb_usage_input_tokens_total k bot cli m":    50,
		"codexlb_usage_cached_tokens_total k bot cli m":   40,
		"codexlb_usage_output_tokens_total k bot cli m":   6,
		"codexlb_usage_cost_usd_total k bot cli m":        0.5,
	}, got.with("codexlb_"))
	assert.Subset(t, got, scraped{
		"quotalog_read_rows_total":       6,
		"quotalog_input_unreadable":      1,
		"quotalog_stage_in_total track":  8,
		"quotalog_stage_out_total track": 9,
		"quotalog_read_bytes_total":      100, "quotalog_read_lines_total": 4, "quotalog_skipped_total bad_json": 3,
		"quotalog_entries_delivered_total": 7, "quotalog_entries_retried_total": 2, "quotalog_entries_refused_total too_old": 5,
		"quotalog_delivery_failing": 1,
	})
	assert.InDelta(t, 3600, got["quotalog_lag_seconds"], 120)
}

func TestSeriesEndWithWhatTheyDescribe(t *testing.T) {
	scrape, both := scraper(t), a.Reading(start, hours, week)
	assert.Len(t, scrape(viewtest.View(t, start, both)).with(" 5h"), 2)
	cleared := scrape(viewtest.View(t, start, both, a.Reading(start, week, synth.Window{})))
	assert.Empty(t, cleared.with(" 5h"))
	assert.Len(t, cleared.with(" 7d"), 2)

	assert.Len(t, scrape(viewtest.View(t, hours.ResetAt.Add(-time.Second), a.Refusal(start, hours))).with("account_blocked"), 3)
	ended := scrape(viewtest.View(t, hours.ResetAt, a.Refusal(start, hours)))
	assert.Equal(t, scraped{"codexlb_account_blocked a codex s": 0}, ended.with("account_blocked"))
}

func TestBacklogShowsNoAccount(t *testing.T) {
	v := viewtest.Pool(t, 8)
	v.Ready = false
	got := scraper(t)(v)
	assert.Empty(t, got.with("codexlb_"))
	assert.Contains(t, got, "quotalog_read_bytes_total")
}

func TestFiveHundredAccountsFit(t *testing.T) {
	got := scraper(t)(viewtest.Pool(t, 500))
	assert.Len(t, got.with("codexlb_rate_limit_used_percent"), 1000)
	assert.Empty(t, got.with(" "+field.Overflow))
}

func TestValuesPastACapShareOneSeries(t *testing.T) {
	scrape, limit := scraper(t), Cap(field.Family)
	v := daemon.View{Ready: true, Tally: tally.New()}
	add := func(family string, state pool.State) {
		v.Snapshot.Rows = append([]pool.Row{{Account: "a", Family: family, State: state}}, v.Snapshot.Rows...)
		v.Tally.Refusals[tally.Key{Account: "a", Of: family}] = tally.Refusals{Count: 2}
	}
	for i := range limit - 1 {
		add(fmt.Sprint("early", i), pool.OK)
	}
	require.Empty(t, scrape(v).with(" "+field.Overflow))
	add("late", pool.Blocked)
	add("later", pool.OK)
	add("codex", pool.OK)

	for range 2 {
		got := scrape(v)
		assert.Len(t, got.with("codexlb_account_blocked "), limit+1)
		assert.Empty(t, got.with("late"))
		assert.Subset(t, got, scraped{
			"codexlb_account_blocked a codex":                         0,
			"codexlb_account_blocked a _overflow":                     1,
			"codexlb_quota_failures_total a _overflow":                4,
			"quotalog_attribute_overflows_total codexlb.limit.family": 2,
			"quotalog_attribute_overflows_total codexlb.account_id":   0,
		})
	}
}

func TestEveryAttributeHasACap(t *testing.T) {
	for key, k := range newCaps().keys {
		assert.Positive(t, k.limit, key)
	}
}

func BenchmarkScrape(b *testing.B) {
	viewtest.Benchmark(b, "/metrics", func(view func() daemon.View) http.Handler {
		m, err := New(b.Context(), view, "test", func(err error) { b.Error(err) })
		require.NoError(b, err)
		return m
	})
}
