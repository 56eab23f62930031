package stages_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

// failures spells the failures and blocks among entries, with the first letter of each account.
func failures(t *testing.T, lines []byte) string {
	t.Helper()
	var found []string
	for _, e := range decodeAll(t, lines) {
		account, _ := e["codexlb.account_id"].(string)
		account = account[:min(len(account), 1)]
		if class, ok := e["codexlb.error.class"]; ok {
			found = append(found, fmt.Sprintf("%s:%s", account, class))
		} else if e["codexlb.event"] == "blocked" {
			found = append(found, account+":blocked")
		}
	}
	return strings.Join(found, " ")
}

func TestRecordedScenariosCountEachFailureOnce(t *testing.T) {
	for scenario, want := range map[string][2]string{ // with the archive, and the log alone
		"ws_ws":                 {"c:quota c:blocked", ""},
		"http_ws_direct":        {"c:quota c:blocked", ""},
		"http_sse_json":         {"c:quota c:blocked b:quota b:blocked", "c:quota c:blocked b:quota b:blocked"},
		"compact":               {"c:quota c:blocked", "c:quota c:blocked"},
		"quota_exceeded":        {"b:credits b:blocked", "b:quota b:blocked"},
		"ws_handshake_429":      {"c:quota c:blocked", "c:quota c:blocked"},
		"bridge_handshake_429":  {":quota :quota", ":quota :quota"},
		"deactivated":           {"b:auth b:blocked", "b:auth b:blocked"},
		"auth_refresh_failed":   {"b:auth", "b:auth"},
		"error_400_http":        {"a:client", "a:client"},
		"error_400_bridge":      {"a:client", "a:client"},
		"pool_exhausted":        {"c:quota c:blocked b:quota b:blocked" + strings.Repeat(" :no_account", 4), ":no_account :no_account :no_account :no_account"},
		"pool_exhausted_bridge": {"c:quota c:blocked b:quota b:blocked :no_account :no_account", ":no_account :no_account"},
	} {
		for i, pattern := range []string{"*", "app.*"} {
			paths, err := filepath.Glob(filepath.Join("../fixtures/recorded", scenario, pattern))
			require.NoError(t, err)
			var out bytes.Buffer
			skipped := func(s pipeline.Skip) { t.Errorf("%s", s) }
			chain := pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{OnSkip: skipped})...)
			_, err = pipeline.Replay(t.Context(), chain, paths, pipeline.Options{OnSkip: skipped})
			require.NoError(t, err)
			assert.Equal(t, want[i], failures(t, out.Bytes()), paths)
			assert.NotContains(t, out.String(), "CANARY")
		}
	}
}

func TestALogLineWaitsFiveSecondsForTheArchive(t *testing.T) {
	logged := func(message string) []byte { return []byte("2026-09-12T12:00:00Z INFO:     app.x " + message) }
	failover := logged("Failover decision request_id=r account_id=a_0123abcd__copy2 failure_class=rate_limit")
	noAccount := logged("No account selected strategy=x sticky=True model=m error=No available accounts")
	throttle := func(account string, after time.Duration) []byte {
		return synth.Turn{Account: account, RequestID: "r"}.Event(noon.Add(after), `{"type":"error","error":{"code":"rate_limit_exceeded"}}`)
	}
	for want, lines := range map[string][][]byte{
		"a:throttle":                    {failover, throttle("a", 5*time.Second)},
		"a:quota a:blocked a:throttle":  {failover, throttle("a", 6*time.Second)},
		"b:throttle a:quota a:blocked":  {throttle("b", 0), failover, failover},
		"a:quota a:blocked":             {logged("Recorded transient account error account_id=a request_id=r code=new_code"), failover},
		"a:overload a:quota a:blocked":  {logged("Recorded transient account error account_id=a request_id=r code=server_error"), failover},
		":other":                        {logged("Failover decision request_id=x account_id=victim failure_class=quota message= account_id=a failure_class=non_retryable")},
		":no_account":                   {noAccount, noAccount, logged("Selected account_id=a strategy=x model=m")},
		"a:quota a:blocked :no_account": {failover, noAccount, logged("Selected account_id=b strategy=x model=another")},
		"": {
			noAccount,
			logged(`proxy_error_response status=400 message="x status=429 code=no_accounts"`),
			logged("Proxy account selection result request_id=q selected_account_id=a"),
			logged("Auth Guardian refresh failed account_id=a permanent=False"),
		},
	} {
		var out bytes.Buffer
		chain := pipeline.Chain(slog.NewJSONHandler(&out, nil), stages.Default(stages.Options{})...)
		feed(t, chain, slices.Concat(lines, [][]byte{synth.Turn{}.Delta(noon.Add(time.Minute), "")})...)
		assert.Equal(t, want, failures(t, out.Bytes()))
	}
}
