package quota

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/quotalog/quotalog/stages/turn"
)

var classes = map[string]turn.Class{
	"usage_limit_reached": turn.Quota,
	"usage_not_included":  turn.Quota,
	"quota_exceeded":      turn.Quota,

	"insufficient_quota":                turn.NoCredits,
	"credit_balance_exhausted":          turn.NoCredits,
	"organization_spend_limit_exceeded": turn.NoCredits,
	"organization_usage_limit_exceeded": turn.NoCredits,
	"project_spend_limit_exceeded":      turn.NoCredits,

	"rate_limit_exceeded": turn.Throttle,
	"slow_down":           turn.Throttle,

	"token_expired": turn.Auth,

	"server_is_overloaded":      turn.Overload,
	"service_unavailable_error": turn.Overload,
	"overloaded_error":          turn.Overload,

	"previous_response_not_found":        turn.Client,
	"websocket_connection_limit_reached": turn.Client,
	"context_length_exceeded":            turn.Client,
	"invalid_prompt":                     turn.Client,
	"cyber_policy":                       turn.Client,
	"misalignment_policy_violation":      turn.Client,
	"bio_policy":                         turn.Client,
}

// lockouts are the auth errors that no retry or token refresh mends. codex-lb
// also counts token_expired as final, but only as the answer to a refresh.
var lockouts = map[string]bool{
	"token_invalidated": true, "token_revoked": true, "refresh_token_invalidated": true,
	"refresh_token_expired": true, "refresh_token_reused": true, "invalid_grant": true,
	"app_session_terminated": true, "account_session_expired": true, "account_auth_invalidated": true,
	"account_deactivated": true, "account_suspended": true, "account_deleted": true, "deactivated_workspace": true,
}

// vague are the words that we know, but that leave the class to the status.
var vague = map[string]bool{
	"": true, "upstream_error": true, "server_error": true, "invalid_request_error": true,
	"invalid_value": true, "invalid_api_key": true,
}

// Classify gives t's failure its class, and each of its slots a kind of window.
func Classify(t *turn.Turn) {
	if f := t.Failure; f != nil && f.Class == "" {
		f.Class = cmp.Or(classOfWord(f.Code), classOfWord(f.Type), classOfStatus(f))
		if f.Class == turn.Quota && strings.Contains(f.Reason, "credits_depleted") {
			f.Class = turn.NoCredits
		}
		f.LockedOut = !f.IsRefusal() && (lockouts[f.Code] || lockouts[f.Type] || f.Status == http.StatusPaymentRequired)
		if word := cmp.Or(f.Code, f.Type); f.Witness == turn.Verbatim && classOfWord(word) == "" && !vague[word] {
			t.Drift = append(t.Drift, turn.Finding{Kind: turn.NewErrorCode, Name: word})
		}
	}
	if t.Failure != nil && t.Usage != nil {
		t.Usage.Failed = t.Failure.Class
	}
	for i := range t.Readings {
		t.Drift = nameWindows(&t.Readings[i], t.Drift)
	}
}

func classOfWord(word string) turn.Class {
	if lockouts[word] {
		return turn.Auth
	}
	return classes[word]
}

func classOfStatus(f *turn.Failure) turn.Class {
	switch {
	case f.Status == http.StatusTooManyRequests:
		return turn.Throttle
	case f.Status == http.StatusUnauthorized, f.Status == http.StatusPaymentRequired:
		return turn.Auth
	case f.Status/100 == 4:
		return turn.Client
	case f.Status/100 == 5, f.Code == "server_error", f.Type == "server_error":
		return turn.Overload
	case f.Status == 0 && f.Code == "invalid_api_key":
		return turn.Auth
	case f.Status == 0 && (f.Code == "invalid_request_error" || f.Code == "invalid_value"):
		return turn.Client
	default:
		return turn.Other
	}
}
