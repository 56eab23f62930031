package check_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// teamMinutes is enough history for each of the team's states.
const teamMinutes = 560

// output gives what a command prints.
func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(command.Environ(), "XDG_CACHE_HOME="+t.TempDir())
	out, err := command.Output()
	require.NoError(t, err)
	return string(out)
}

// testStoreAgreesWithCommands compares the panels with what `status` and `report` say of the same store.
func testStoreAgreesWithCommands(t *testing.T, v view, quotalog, store string) {
	t.Helper()
	at := v.end.Format(time.RFC3339)
	var out []string
	for line := range strings.Lines(output(t, quotalog, "status", "--json", "--at", at, store)) {
		var entry struct {
			Account   string  `json:"codexlb.account_id"`
			Available int     `json:"codexlb.available"`
			ReturnsAt int64   `json:"codexlb.returns_at"`
			Free      float64 `json:"codexlb.pool.available"`
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		if entry.Account == "" {
			assert.InDelta(t, entry.Free, v.stat(t, "Available"), 0)
		} else if entry.Available == 0 {
			out = append(out, fmt.Sprint(entry.Account, " ", entry.ReturnsAt*1000))
		}
	}
	var shown []string
	for _, s := range v.series(t, "Who is out") {
		shown = append(shown, s.Metric[accountLabel]+" "+cmp.Or(s.Metric["returns_at"], "0"))
	}
	assert.Len(t, out, 5)
	assert.ElementsMatch(t, out, shown)

	report := gjson.Parse(output(t, quotalog, "report", "--json", "--since", v.end.Add(-v.span).Format(time.RFC3339), "--at", at, store))
	for title, want := range map[string][2]string{"Cost by model": {"cost_by_model", "codexlb_model"}, "Cost by API key": {"cost_by_key", "codexlb_api_key_id"}} {
		costs := report.Get(want[0]).Value()
		require.NotEmpty(t, costs)
		assert.InDeltaMapValues(t, costs, sums(v.series(t, title), want[1]), 0.01, title)
	}
}

// testDeletion wants a deleted account gone with the next heartbeat, not after five minutes.
func testDeletion(t *testing.T, s stack, end time.Time) {
	t.Helper()
	s.replay(t, "deletion", writeStore(t, crowd(3), 5, end.Add(-time.Minute)))
	v := quotaView(t, s.replay(t, "deletion", writeStore(t, crowd(2), 1, end)), end, time.Hour)
	assert.Equal(t, []string{"seat 0", "seat 1"}, slices.Sorted(slices.Values(cells(v.table(t, "Accounts"), "Account"))))
	assert.InDelta(t, 2, v.stat(t, "Available"), 0)
}
