package check_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testSeriesLimit holds the pool sizes that docs/grafana.md gives.
func testSeriesLimit(t *testing.T, s stack, end time.Time) {
	t.Helper()
	// failing gives the panels that fail on a pool whose accounts are all blocked at a minute.
	failing := func(accounts int, minute float64) (titles []string) {
		scene := &scene{end: end}
		for i := range accounts {
			who := seat{account: fmt.Sprint(i)}
			scene.reading(-9.5, who, scene.window(fiveHours, 99, 60), scene.window(week, 20, 5000))
			for range 3 { // more refusals than there may be series
				scene.refusal(minute, who, fiveHours, 60)
			}
		}
		v := quotaView(t, s.replay(t, fmt.Sprint("pool", accounts), scene.write(t, 0)), end, time.Hour)
		assert.InDelta(t, accounts, v.stat(t, "Blocked"), 0, "counts have no limit")
		for _, p := range v.board {
			for _, q := range p.Targets {
				if _, err := v.try(t, p, q); err != nil {
					require.ErrorContains(t, err, "maximum number of series")
					titles = append(titles, p.Title)
				}
			}
		}
		return titles
	}
	const justNow, earlier = -1.5, -7.5
	assert.Empty(t, failing(250, justNow))
	assert.Equal(t, []string{"Blocked accounts", "Accounts"}, failing(251, justNow))
	assert.Empty(t, failing(500, earlier))
	assert.Contains(t, failing(501, earlier), "State")
}
