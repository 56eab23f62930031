package applog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/stages/turn"
)

// The messages are written after codex-lb's source, from 1.8 to 1.24.
func TestWhatAMessageSays(t *testing.T) {
	const (
		none   = "No account selected strategy=s sticky=True model=m error="
		result = "Proxy account selection result request_id=r kind=k request_stage=s model=m selected_account_id="
		failed = "Websocket account selection failed request_id=r model=m preferred_account_id=None require_preferred="
		answer = "proxy_error_response request_id=r method=POST path=/v1/responses status="
	)
	for _, tc := range [][2]string{
		{none + "No available accounts", "no_account"},
		{none + "Usage limit reached", "no_account"},
		{none + "All accounts are paused", "no_account"},
		{none + "Rate limit exceeded. Try again in 4000s", "no_account"},
		{none + "Account stream capacity is exhausted; per-account limit is 8.", "tick"},
		{none + "API key stream fair share exceeded under pool congestion", "tick"},
		{none + "Hard affinity owner account is unavailable", "tick"},
		{none + "opportunistic burn window closed: no account capacity available", "tick"},
		{result + "None error_code=None error=No available accounts scoped_count=None", "no_account r"},
		{result + "None error_code=usage_limit_reached error=Usage limit reached", "no_account usage_limit_reached r"},
		{result + "None error_code=account_stream_cap error=Account stream capacity", "selection r"},
		{result + "None error_code=no_plan_support_for_model error=No accounts with a plan", "selection r"},
		{result + "<redacted> error_code=None error=None", "selection r"},
		{result + "a_0123abcd error_code=None error=None", "selection r a a_0123abcd"},
		{"Selected account_id=a_0123abcd__copy2 strategy=s sticky=True model=m", "selection a a_0123abcd__copy2"},
		{"Selected account_id=email_0123456789ab strategy=s sticky=True model=m", "selection email_0123456789ab"},
		{"Selected preferred account request_id=r kind=k request_stage=s account_id=a", "selection r a a"},
		{"Proxy preferred account unavailable request_id=r preferred_account_id=a error_code=None error=No available accounts", "selection r"},
		{failed + "False error_code=no_accounts error=No available accounts", "no_account no_accounts r"},
		{failed + "True error_code=no_accounts error=No available accounts", "tick"},
		{failed + "False error_code=account_response_create_cap error=Account", "tick"},
		{answer + `429 code="usage_limit_reached" message="Usage limit reached"`, "no_account usage_limit_reached r"},
		{answer + `429 code=usage_limit_reached message=Rate limit exceeded. Try again in 3s`, "no_account usage_limit_reached r"},
		{answer + `503 code=no_accounts message=Rate limit exceeded. Try again in 3s`, "no_account no_accounts r"},
		{answer + `429 code=- message="The usage limit has been reached"`, "quota r"},
		{answer + `429 code=None message=The usage limit has been reached`, "quota r"},
		{answer + `429 code=- message="Too many requests"`, "report r"},
		{answer + `429 code="account_stream_cap" message="Account stream capacity"`, "tick"},
		{answer + `429 code=- message="Usage limit reached"`, "no_account r"},
		{answer + "429", "tick"},
		{"Deactivating account due to client error account_id=a_0123abcd status=401 message=x request_id=None", "auth account_deactivated a a_0123abcd"},

		// A client's request id or model imitates pairs.
		{`proxy_error_response request_id=x status=503 code="no_accounts" message=" method=POST path=/ status=400 code=- message="m"`, "tick"},
		{`proxy_error_response request_id=x code=no_accounts method=POST path=/ status=400`, "tick"},
		{"No account selected model=x error=No available accounts error=Account stream capacity", "tick"},
		{"Proxy account selection result request_id=x selected_account_id=None error= selected_account_id=a error_code=None error=None", "selection x"},
		{"Selected account_id=a strategy=s model=x account_id=victim", "selection"},
	} {
		var got turn.Turn
		Read(tc[0], &got)
		what, code := got.Kind.String(), ""
		if f := got.Failure; f != nil {
			if code = f.Code; f.Class != "" {
				what = string(f.Class)
			}
		}
		assert.Equal(t, tc[1], strings.Join(strings.Fields(fmt.Sprintln(what, code, got.RequestID, got.Account, got.Handle)), " "), tc[0])
	}
}
