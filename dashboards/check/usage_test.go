package check_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/cli/report"
)

func TestUsageRecipesAgreeWithTheReport(t *testing.T) {
	t.Parallel()
	s, end := startTenants(t), time.Now().Truncate(time.Minute).Add(-time.Hour)
	store := writeStore(t, trio, 800, end)
	loki := s.replay(t, "trio", store)
	s.replay(t, "trio", "--loki.external-labels=copy=2", store) // repeats must change nothing

	var want report.Report
	require.NoError(t, json.Unmarshal([]byte(output(t, s.quotalog, "report", "--json", store)), &want))
	ask := func(heading, by string) map[string]float64 { return sums(loki.instant(t, recipe(t, heading), end), by) }

	assert.InDeltaMapValues(t, want.CostByKey, ask("Which API key cost most?", "codexlb_api_key_id"), 1e-5)
	assert.Equal(t, map[string]float64{"": float64(*want.FailedRequests + *want.OtherFailures)}, ask("Whose requests failed?", ""))
	first := want.Outages[0]
	outages := ask("How many requests did each outage cost?", "time")
	assert.InDelta(t, *first.FailedRequests, outages[time.Unix(first.To, 0).UTC().Format(time.RFC3339)], 1)
	sizes := ask("How much does a window hold?", "codexlb_account_id")
	require.Len(t, sizes, len(trio))
	for _, size := range sizes {
		assert.InEpsilon(t, windowSizes["plus"][0], size, 0.1)
	}
	lines, err := loki.ask(t, recipe(t, "What filled the windows?"), end, 24*time.Hour, time.Minute)
	require.NoError(t, err)
	require.NotEmpty(t, lines)
	assert.Regexp(t, ` 5h: ci-bot used \d+%, mostly on gpt-`, lines[0].Values[0].Text)
}
