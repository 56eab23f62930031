package check_test

import (
	"encoding/json"
	"flag"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var recordFlag = flag.Bool("record", false, "run dashboards/render on a real Loki and Prometheus, and record their answers")

// pools gives the arguments with which quotalog reads each synthetic pool, by its name in dashboards/render.
func pools(t *testing.T, end time.Time) map[string][]string {
	t.Helper()
	return map[string][]string{
		"team":    {writeStore(t, team, 2*day, end)},
		"trio":    {writeStore(t, trio, day, end)},
		"crowd":   {writeStore(t, crowd(200), 70, end)},
		"archive": {"--config.file", write(t, []byte(aliases), t.TempDir(), "config.yaml"), everything(end).write(t, 0)},
	}
}

func TestRecordScreens(t *testing.T) {
	if !*recordFlag {
		t.Skip("skipped: `just screenshots-record` runs this")
	}
	type place struct {
		URL    string    `json:"url"`
		Tenant string    `json:"tenant"`
		End    time.Time `json:"end"`
	}
	places := map[string]place{}
	t.Cleanup(func() { require.NotEmpty(t, places, "nothing was recorded, for want of a loki") })

	// A fixed time keeps Loki's answers the same from one recording to the next.
	s, end := startTenants(t, takeAnything...), time.Date(2026, 9, 16, 14, 40, 0, 0, time.UTC)
	for name, args := range pools(t, end) {
		places["quota-"+name] = place{s.replay(t, name, args...).url, name, end}
	}
	end = time.Now().Truncate(time.Minute)
	for name, args := range pools(t, end) {
		places["metrics-"+name] = place{URL: scrape(t, s.quotalog, args...).url, End: end}
	}

	text, err := json.Marshal(places)
	require.NoError(t, err)
	node := exec.CommandContext(t.Context(), "npm", "test")
	node.Dir, node.Stdout, node.Stderr = filepath.Join(root, "dashboards/render"), t.Output(), t.Output()
	node.Env = append(node.Environ(), "QUOTALOG_SERVERS="+string(text))
	require.NoError(t, node.Run())
}
