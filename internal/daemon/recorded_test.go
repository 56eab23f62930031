package daemon

import (
	"cmp"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/stages/field"
)

func TestRecordedLogAndArchiveCountOnce(t *testing.T) {
	// Each account is known by its first letter, and none by a dash.
	for scenario, want := range map[string]struct{ refused, blocked string }{
		"auth_refresh_failed":   {},
		"bridge_handshake_429":  {"--", ""},
		"compact":               {"c", "c"},
		"deactivated":           {"", "b"},
		"error_400_bridge":      {},
		"error_400_http":        {},
		"http_sse_json":         {"cb", "bc"},
		"http_ws_direct":        {"c", "c"},
		"pool_exhausted":        {"cb", "bc"},
		"pool_exhausted_bridge": {"cb", "bc"},
		"quota_exceeded":        {"b", "b"},
		"ws_handshake_429":      {"c", "c"},
		"ws_ws":                 {"c", "c"},
	} {
		t.Run(scenario, func(t *testing.T) {
			simulate(t, func(r *rig) {
				folder := filepath.Join("../../fixtures/recorded", scenario)
				logs, err := filepath.Glob(filepath.Join(folder, "app.*"))
				require.NoError(r, err)
				r.paths = []string{folder, logs[0]}
				time.Sleep(time.Until(time.Date(2027, 1, 2, 11, 45, 0, 0, time.UTC)))
				r.start()
				r.stop()
				r.start()

				var refused, blocked string
				for _, account := range r.entries(field.EventRefusal, field.AccountID) {
					refused += cmp.Or(account, "-")[:1]
				}
				for _, row := range r.View().Snapshot.Rows {
					if row.Block != nil {
						blocked += row.Account[:1]
					}
				}
				assert.Equal(r, want.refused, refused)
				assert.Equal(r, want.blocked, blocked)
				assert.NotContains(r, r.delivered.String(), "CANARY")
			})
		})
	}
}
