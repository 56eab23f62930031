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
	// failing gives the panels that fail on a pool whose accounts have all just been blocked.
	failing := func(accounts int) (titles []string) {
		scene := &scene{end: end}
		for i := range accounts {
			who := seat{account: fmt.Sprint(i)}
			scene.reading(-9.5, who, scene.window(fiveHours, 99, 60), scene.window(week, 20, 5000))
			for range 3 { // more refusals than there may be series
				scene.refusal(-1.5, who, fiveHours, 60)
			}
		}
		v := quotaView(t, s.replay(t, fmt.Sprint("pool", accounts), scene.write(t, 0)), end, time.Hour)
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
	assert.Empty(t, failing(500))
	assert.Contains(t, failing(501), "Who is out")
}
