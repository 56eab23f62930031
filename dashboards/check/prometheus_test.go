package check_test

import (
	"fmt"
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
	v := scrape(t, quotalog, "--loki.url", lokitest.NewFake(t).URL,
		"--config.file", write(t, []byte(aliases), t.TempDir(), "config.yaml"), s.write(t, 0))

	ofStore := scrape(t, quotalog, writeStore(t, team, teamMinutes, time.Now().Truncate(time.Minute)))
	assertAllShown(t, []view{v, ofStore}, "Attribute overflows", "Entries refused")
	assert.ElementsMatch(t, []string{"12345e67 benched", "Team A blocked", "research blocked", "07564931 needs login", "spare paused"}, ofStore.whoIsOut(t))
	assert.NotEmpty(t, v.instant(t, "quotalog_attribute_overflows_total == 0", v.end))
	for title, want := range map[string]float64{
		"Available": 9, "Pool runs dry in": -1, "Failing deliveries": 0, "Unknown formats": 1,
	} {
		assert.InDelta(t, want, v.stat(t, title), 0, title)
	}
	assert.ElementsMatch(t, []string{"team blocked", "Ann's (main) blocked", "revoked needs login", "full full"}, v.whoIsOut(t))
	assert.InDelta(t, s.at(45).Sub(v.end).Seconds(), v.stat(t, "Next back"), 1)
	assert.Subset(t, cells(v.table(t, "Accounts"), "Account id", "Account", "Plan", "Credits"),
		[]string{"weekly Ann's (main) plus -", "credits credits pro 42.5"})

	v.account, v.family = "(credits|weekly)", `gpt-5\.3-codex-spark`
	assert.Equal(t, []string{"credits 5h 100"}, cells(v.table(t, "Windows"), "Account", "Window", "Used"))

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

// whoIsOut gives each row's name and reason. The timeline has the same words as the table.
func (v view) whoIsOut(t *testing.T) (lines []string) {
	t.Helper()
	for _, r := range v.table(t, "Who is out") {
		lines = append(lines, fmt.Sprint(r["Account"], " ", v.board.panel(t, "State").word(r.number(t, "Why"))))
	}
	return lines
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
	rows := v.answers(t, "Who is out")[2] // Back in
	assert.Subset(t, slices.Collect(maps.Keys(sums(rows, accountLabel))), slices.Collect(maps.Keys(surely)))
	assert.InDelta(t, len(a.Accounts)-len(rows), v.stat(t, "Available"), 0)
	for id, wait := range sums(rows, accountLabel) {
		assert.InDelta(t, max(surely[id].Until, perhaps[id].Until)-seconds(v.end), wait, 2, id)
	}
}
