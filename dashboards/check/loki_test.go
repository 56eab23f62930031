package check_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnLoki(t *testing.T) {
	t.Parallel()
	s := startTenants(t)
	end := time.Now().Truncate(time.Minute)
	scene := everything(end)
	all := s.replay(t, "everything", "--config.file", write(t, []byte(aliases), t.TempDir(), "config.yaml"), scene.write(t, 0))
	store := writeStore(t, team, teamMinutes, end)
	s.replay(t, "team", store)
	s.replay(t, "team", "--loki.external-labels=copy=2", store) // repeats must change nothing
	s.replay(t, "trio", writeStore(t, trio, 800, end))
	ofDay := func(tenant string) view { return quotaView(t, s.tenant(tenant), end, 24*time.Hour) }

	t.Run("shown", func(t *testing.T) {
		// These take days of evidence, and are made as those of the other windows are.
		assertAllShown(t, []view{ofDay("everything"), ofDay("team"), ofDay("trio")},
			"codexlb_window_1d_size_usd", "codexlb_window_30d_size_usd", "window_1d_exhausts_at", "window_30d_exhausts_at")
	})
	t.Run("store", func(t *testing.T) { testStoreAgreesWithCommands(t, ofDay("team"), s.quotalog, store) })
	t.Run("deletion", func(t *testing.T) { testDeletion(t, s, end) })
	t.Run("panels", func(t *testing.T) { testPanels(t, quotaView(t, all, end, time.Hour), scene) })
	t.Run("variables", func(t *testing.T) { testVariables(t, quotaView(t, all, end, time.Hour)) })
	t.Run("recipes", func(t *testing.T) { testRecipes(t, all, end) })
	t.Run("forecast", func(t *testing.T) { testForecast(t, s, end) })
	t.Run("docs", func(t *testing.T) { testDocs(t, end, all, s.tenant("forecast"), s.tenant("trio"), s.tenant("nobody")) })
	t.Run("alerts", func(t *testing.T) { testLokiAlerts(t, s) })
	t.Run("series limit", func(t *testing.T) { testSeriesLimit(t, s, end) })
}

// testDocs wants an answer to each query from one tenant at least.
func testDocs(t *testing.T, end time.Time, tenants ...server) {
	t.Helper()
	for _, query := range documentedQueries(t) {
		assert.True(t, slices.ContainsFunc(tenants, func(s server) bool {
			answer, err := s.ask(t, query, end, time.Hour, time.Minute)
			require.NoError(t, err, query)
			return len(answer) > 0 && !strings.Contains(answer[0].Values[0].Text, "<no value>")
		}), "nothing answers %s", query)
	}
}

// The demo as compose runs it: the config and the rules unchanged, and tail on the shifted fixture.
func TestDemo(t *testing.T) {
	t.Parallel()
	s, archive := startStack(t), t.TempDir()
	write(t, read(t, lokiRules), s.Dir, "rules", "fake", "quotalog.yaml")
	run(t, build(t, "deploy/demo"), filepath.Join(root, "fixtures/incident.jsonl"), filepath.Join(archive, "incident.jsonl"))
	start(t, s.quotalog, "tail", "--state.dir", t.TempDir(), "--loki.url", s.URL, archive)

	loki := s.tenant("fake")
	await(t, "the blocked account's alert", func() bool {
		alerts, _ := activeAlerts(t, loki)
		return slices.ContainsFunc(alerts, func(a activeAlert) bool { return a.Labels["codexlb_seat"] == "11111111" })
	})
	v := quotaView(t, loki, time.Now(), 24*time.Hour)
	assert.Equal(t, []string{"aaaaaaaa 7d limit reached"}, cells(v.table(t, "Who is out"), "Account", "Why"))
	assert.InDelta(t, 2, v.stat(t, "Available"), 0)
}
