package quota_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
)

func TestARecordWithNoSeat(t *testing.T) {
	s := sceneOf(t)
	s.as("a", "", "").refusal(0, `"resets_at":T+500`)
	s.as("a", "1", "").request(1, "m")
	assert.Equal(t, []string{"a/1 codex blocked"}, s.rows(), "it is the only seat's, even one seen later")

	s.as("a", "2", "").reading(600, sceneAllowed)
	s.as("a", "", "").refusal(601)
	assert.Equal(t, []string{"a/1 codex ok", "a/2 codex ok 5h=1"}, s.rows(), "among several it changes nothing")

	s.as("a", "2", "r").request(602, "m")
	s.as("a", "", "r").refusal(603, `"resets_at":T+700`)
	assert.Equal(t, []string{"a/1 codex ok", "a/2 codex blocked 5h=1"}, s.rows(), "unless its request had a seat")

	s.as("a", "1", "").request(2*sceneDay, "m")
	s.as("a", "", "").refusal(2*sceneDay + 1)
	assert.Equal(t, []string{"a/1 codex blocked", "a/2 codex ok"}, s.rows(), "or only one was seen in a day")
}

func TestAnUnseenAccountIsForgottenUnlessBlockedOrListed(t *testing.T) {
	s := sceneOf(t, stages.Account{ID: "listed", Name: "Team A"}, stages.Account{ID: "never"}, stages.Account{ID: "ignored", Ignore: true})
	s.quiet()
	s.reading(0, sceneAllowed)
	s.as("listed", "s", "").reading(0, sceneAllowed)
	s.as("blocked", "s", "").refusal(0)
	s.as("ignored", "s", "").refusal(0)
	s.wait(8*sceneDay - 1)
	assert.Equal(t, []string{"a/s codex ok", "blocked/s codex blocked", "listed/s codex ok", "never/ codex ok"}, s.rows())
	s.wait(8 * sceneDay)
	assert.Equal(t, []string{"blocked/s codex blocked", "listed/ codex ok", "never/ codex ok"}, s.rows())
	assert.Equal(t, []string{"0 quota a", "0 quota listed Team A", "0 refusal blocked", "0 blocked blocked", "0 refusal ignored"},
		s.entries("quota refusal blocked", "account_id", "account_name"))
}

func TestWhoseLimit(t *testing.T) {
	const models = `"additional_rate_limits":{"GPT-X":{"primary":{"used_percent":7,"window_minutes":300,"reset_at":T+500}}}`
	s := sceneOf(t)
	s.as("a", "s", "1").request(0, "gpt-x")
	s.reading(1, sceneAllowed, models)
	s.reading(2, `"primary":{"used_percent":7,"window_minutes":300,"reset_at":T+501}`, models)
	s.reading(3, `"primary":{"used_percent":8}`)
	s.reading(4, `"primary":{"used_percent":9}`, `"limit_id":"premium"`)
	s.refusal(5, `"resets_at":T+30010`)
	s.refusal(6, `"resets_at":T+99999`)
	s.as("a", "s", "2").refusal(7, `"resets_at":T+510`)
	s.event(8, `{"type":"error","error":{"type":"usage_limit_reached"},"headers":{"x-codex-active-limit":"codex_new",`+
		`"X-CODEX-PRIMARY-USED-PERCENT":"100","X-Codex-New-Limit-Name":"GPT-New"}}`)
	s.reading(9, `"primary":{"used_percent":3}`, `"metered_limit_name":"codex_new"`)
	assert.Equal(t, []string{
		"1 quota codex 1", "1 quota gpt-x 7", // listed with other numbers
		"2 quota gpt-x 7",   // listed with the same
		"3 quota gpt-x 8",   // a family that the account has reported
		"4 quota codex 9",   // named at top level
		"5 refusal codex",   // a window resets with it
		"6 refusal gpt-x",   // the model
		"7 refusal gpt-x",   // a window, with no model
		"8 refusal gpt-new", // the active limit
		"8 quota gpt-new 100", "9 quota gpt-new 3",
	}, s.entries("quota refusal", "limit.family", "primary.used_percent"))
}

func TestNext(t *testing.T) {
	s := sceneOf(t, stages.Account{ID: "unseen"})
	next := func(model string) string {
		r := s.snapshot().Next(model)
		require.NotNil(t, r)
		return fmt.Sprint(r.Account, " ", r.Available())
	}
	const models = `"additional_rate_limits":{"GPT-X":{"allowed":true}}`
	s.as("credits", "s", "").reading(0, `"allowed":false,`+sceneFull, sceneCredits)
	assert.Equal(t, "unseen true", next("m"), "ok comes before on_credits")
	s.as("busy", "s", "").reading(0, sceneBoth, models)
	assert.Equal(t, "busy true", next("m"), "a known window comes before none")
	s.as("idle", "s", "").reading(0, sceneAllowed)
	s.as("idle2", "s", "").reading(0, sceneAllowed)
	assert.Equal(t, "idle true", next("m"), "then headroom, then the id")
	s.as("busy", "s", "").refusal(1, `"resets_at":T+9000`)
	assert.Equal(t, "busy true", next("GPT-X"), "a model's own limit is all that counts")
	s.event(2, `{"type":"error","error":{"code":"token_invalidated"}}`)
	assert.Equal(t, "busy false", next("gpt-x"), "but for a lockout")
	assert.Nil(t, s.snapshot().Next("gpt-reserve"))

	s = sceneOf(t)
	s.refusal(0)
	s.as("b", "s", "").refusal(0, `"resets_at":T+9100`)
	s.as("c", "s", "").reading(0, sceneFull)
	assert.Equal(t, "c false", next("m"), "with none free, the first to return")
}

func TestLimitsOnAccountsAndFamilies(t *testing.T) {
	s := sceneOf(t)
	for i := range field.MaxFamilies + 2 {
		s.reading(1, `"allowed":true`, fmt.Sprintf(`"limit_name":"invented-%d"`, i))
	}
	s.refusal(1)
	assert.Len(t, s.rows(), field.MaxFamilies+1)
	assert.Equal(t, "a/s codex blocked", s.rows()[0], "invented families never crowd out the account's own")
	assert.Equal(t, []string{"too_many_families", "too_many_families"}, s.skips)

	s = sceneOf(t)
	for i := range quota.MaxAccounts + 1 {
		s.as(fmt.Sprint(i), "s", "").reading(1, `"allowed":true`)
	}
	assert.Len(t, s.rows(), quota.MaxAccounts)
	assert.Equal(t, []string{"too_many_accounts"}, s.skips)
}

func TestErrorClasses(t *testing.T) {
	for fields, want := range map[string]string{
		`"error":{"code":"quota_exceeded"}`:                                                "refusal quota",
		`"error":{"code":"new_code","type":"usage_limit_reached"}`:                         "refusal quota",
		`"error":{"code":"project_spend_limit_exceeded"}`:                                  "refusal credits",
		`"error":{"code":"slow_down","type":"usage_limit_reached"}`:                        "error throttle",
		`"status":429,"error":{"code":"upstream_error","type":"server_error"}`:             "error throttle",
		`"status":401,"error":{"code":"token_invalidated","type":"invalid_request_error"}`: "error auth",
		`"status":404,"error":{"code":"new_code"}`:                                         "error client",
		`"status":429,"error":{"code":"organization_usage_limit_exceeded"}`:                "refusal credits",
		`"status":429,"error":{"code":"misalignment_policy_violation"}`:                    "error client",
		`"error":{"code":"invalid_request_error"}`:                                         "error client",
		`"status":503`:                      "error overload",
		`"error":{"code":"server_error"}`:   "error overload",
		`"code":"context_length_exceeded"`:  "error client",
		`"error":{"code":"upstream_error"}`: "error other",
		`"error":{"type":"usage_limit_reached"},"headers":{"X-Codex-Rate-Limit-Reached-Type":"workspace_owner_credits_depleted"}`: "refusal credits",
	} {
		s := sceneOf(t)
		s.event(1, `{"type":"error",`+fields+`}`)
		assert.Equal(t, []string{"1 " + want}, s.entries("refusal error", "error.class"), fields)
	}
}

func TestAFamilyTakesItsNameOnceThatIsKnown(t *testing.T) {
	s := sceneOf(t)
	s.reading(0, `"allowed":false`, `"limit_id":"codex_new"`)
	s.reading(40, `"allowed":true`, `"limit_id":"codex_new"`, `"limit_name":"GPT-New"`)
	s.event(41, `{"type":"error","status":429}`)
	assert.Equal(t, []string{"a/s codex ok", "a/s gpt-new ok"}, s.rows())
}
