package check_test

import (
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
)

// scrape starts a tail and a Prometheus on the shipped config, and waits for two scrapes of the ready tail.
func scrape(t *testing.T, quotalog string, tailArgs ...string) view {
	t.Helper()
	tail, listen, folder := "127.0.0.1:"+lokitest.FreePort(t), "127.0.0.1:"+lokitest.FreePort(t), t.TempDir()
	start(t, quotalog, append([]string{"tail", "--state.dir", t.TempDir(), "--http.listen", tail}, tailArgs...)...)
	config := strings.NewReplacer("quotalog:9464", tail, "15s", "1s").Replace(string(read(t, "deploy/prometheus.yaml")))
	write(t, read(t, prometheusRules), folder, "rules.yaml")
	start(t, "prometheus", "--config.file", write(t, []byte(config), folder, "prometheus.yaml"),
		"--storage.tsdb.path", filepath.Join(folder, "data"), "--web.listen-address", listen, "--log.level=error")

	s := server{url: "http://" + listen, queryAPI: "/api/v1"}
	await(t, "two scrapes", func() bool {
		answer, _ := s.ask(t, "count_over_time(codexlb_pool_accounts[1m]) > 1", time.Now(), 0, 0)
		return len(answer) > 0
	})
	return view{s, loadBoard(t, metricsBoard), time.Now(), time.Hour, ".*", "codex"}
}

func TestOnPrometheus(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("skipped: this starts a real prometheus")
	}
	need(t, "prometheus")
	quotalog := build(t, "cmd/quotalog")
	t.Run("panels", func(t *testing.T) { testMetricPanels(t, quotalog) })
	t.Run("truth", func(t *testing.T) { testMetricTruth(t, quotalog) })
}

func testMetricPanels(t *testing.T, quotalog string) {
	t.Helper()
	s := everything(time.Now().Truncate(time.Second))
	s.lines = append(s.lines, line{-3, []byte("{\"torn\n")})
	v := scrape(t, quotalog, "--loki.url", lokitest.NewFake(t).URL, "--loki.max-age=20m",
		"--config.file", write(t, []byte(aliases), t.TempDir(), "config.yaml"), s.write(t, 0))

	v.assertAllShown(t, "Attribute overflows")
	assert.NotEmpty(t, v.instant(t, "quotalog_attribute_overflows_total == 0", v.end))
	for title, want := range map[string]float64{
		"Available": 8, "Blocked": 3, "Next account returns": s.millis(45), "Pool runs dry": 0, "Failing deliveries": 0, "Unknown formats": 1,
	} {
		assert.InDelta(t, want, v.stat(t, title), 0, title)
	}
	assert.ElementsMatch(t, []string{"team seat0001 quota", "weekly - quota", "revoked - auth"},
		cells(v.table(t, "Blocked accounts"), "Account id", "Seat", "Reason"))
	assert.Subset(t, cells(v.table(t, "Accounts"), "Account id", "Alias", "Plan", "Available", "Credits"),
		[]string{"weekly Ann's (main) plus 0 -", "credits - pro 1 42.5"})

	v.account, v.family = "(credits|weekly)", `gpt-5\.3-codex-spark`
	assert.Equal(t, []string{"credits 5h 100"}, cells(v.table(t, "Windows"), "Account id", "Window", "Used"))

	var holding []string
	for _, r := range loadRules(t, prometheusRules) {
		if len(v.instant(t, r.Expr, v.end)) > 0 {
			holding = append(holding, r.Alert)
		}
	}
	assert.ElementsMatch(t, []string{"CodexAccountBlocked", "CodexAccountNeedsLogin", "QuotalogFormatDrift"}, holding)
	loaded, err := v.call(t, http.MethodGet, "/api/v1/rules")
	require.NoError(t, err)
	assert.Contains(t, string(loaded), "CodexPoolEmpty")
}

func testMetricTruth(t *testing.T, quotalog string) {
	t.Helper()
	a := loadArchive(t)
	files, err := filepath.Glob(filepath.Join(a.folder, "*.jsonl.gz"))
	require.NoError(t, err)
	v := scrape(t, quotalog, files...)
	for _, p := range v.board {
		v.answers(t, p.Title)
	}
	v.span = 0
	assert.Equal(t, a.refusals(), sums(v.series(t, "Refusals"), accountLabel))
	assert.Equal(t, map[string]float64{"overload": a.Errors}, sums(v.series(t, "Errors by class"), "codexlb_error_class"))

	// The clock runs on, and the last scrape is a few seconds behind it.
	surely, _ := a.blocked(v.end.Add(2 * time.Second))
	perhaps, _ := a.blocked(v.end.Add(-15 * time.Second))
	rows := v.table(t, "Blocked accounts")
	assert.Subset(t, cells(rows, "Account id"), slices.Collect(maps.Keys(surely)))
	assert.InDelta(t, len(rows), v.stat(t, "Blocked"), 0)
	assert.InDelta(t, len(a.Accounts)-len(rows), v.stat(t, "Available"), 0)
	for _, r := range rows {
		id := r["Account id"].(string)
		assert.InDelta(t, max(surely[id].Until, perhaps[id].Until)-seconds(v.end), r["Resets in"], 2, id)
	}
}
