package check_test

import (
	"flag"
	"testing"
	"time"
)

var timesFlag = flag.Bool("times", false, "report how long each panel takes on a store of 7 days and 50 accounts")

func TestPanelTimes(t *testing.T) {
	if !*timesFlag {
		t.Skip("skipped: this is a measurement, which -times runs")
	}
	end := time.Now().Truncate(time.Minute)
	loki := startTenants(t, takeAnything...).replay(t, "week", writeStore(t, crowd(50), week, end))
	flush(t, loki)
	// took runs a panel alone, with its queries one after another. The best of three sets aside what else the machine is doing.
	took := func(p panel, span time.Duration) time.Duration {
		best := time.Hour
		for range 3 {
			began := time.Now()
			quotaView(t, loki, end, span).answers(t, p.Title)
			best = min(best, time.Since(began))
		}
		return best.Round(10 * time.Millisecond)
	}
	for _, p := range loadBoard(t, quotaBoard) {
		t.Logf("%-26s 24h %-8v 7d %v", p.Title, took(p, 24*time.Hour), took(p, sevenDays))
	}
}
