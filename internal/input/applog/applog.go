// Package applog reads the messages of codex-lb's application log that tell of
// a failure.
package applog

import (
	"strings"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// The steps at which codex-lb logs one failure, in its order.
const (
	stepCause = iota + 1
	stepDecision
	// stepAnswer is the error that the client gets. It names no account.
	stepAnswer
)

// rules gives, for the start of each message that matters, what it says; nil if nothing.
var rules = []struct {
	prefix string
	// freeText is where prose starts, which could imitate a pair.
	freeText string
	read     func(message) *turn.Failure
}{
	{"Failover decision ", "", failover},
	{"Recorded transient account error ", "", upstreamError},
	{"Not retrying non-recoverable stream failure ", "", upstreamError},
	{"http_bridge_event event=terminal_error ", " error_message=", bridgeError},
	{"Marking account unavailable ", " message=", markedUnavailable},
	{"Auth Guardian refresh failed ", "", refreshFailed},
	{"No account selected ", " error=", noAccount(stepCause)},
	{"Proxy account selection result ", " error=", selectionResult},
	{"Websocket account selection failed ", " error=", noAccount(stepAnswer)},
	{"Proxy streaming exhausted accounts ", " error=", noAccount(stepAnswer)},
	{"proxy_error_response ", " message=", answer},
}

// Matters reports whether Read could find a failure in the message.
func Matters(text []byte) bool {
	for _, rule := range rules {
		if len(text) >= len(rule.prefix) && string(text[:len(rule.prefix)]) == rule.prefix {
			return true
		}
	}
	return false
}

// Read fills t from a message, and reports whether it told of a failure.
func Read(text string, t *turn.Turn) bool {
	for _, rule := range rules {
		if !strings.HasPrefix(text, rule.prefix) {
			continue
		}
		m := message{pairs: text}
		if rule.freeText != "" {
			m.pairs, m.prose, _ = strings.Cut(text, rule.freeText)
		}
		if t.Failure = rule.read(m); t.Failure == nil {
			return false
		}
		t.Failure.Witness = turn.Remark
		if t.Stamp().Nanosecond() == 0 {
			t.Slack = time.Second - 1 // the text format cuts the fraction off
		}
		if t.RequestID = m.requestID(); t.Failure.Class != turn.NoAccount && t.Failure.Step != stepAnswer {
			t.Account = AccountID(m.value("account_id"))
		}
		if !t.Failure.LockedOut { // those lines have no model, but an alias that may be an address
			t.Model = m.value("model")
		}
		if m.value("transport") == "websocket" {
			t.Transport = "websocket"
		}
		return true
	}
	return false
}

func failover(m message) *turn.Failure {
	f := &turn.Failure{Step: stepDecision}
	switch m.value("failure_class") {
	case "rate_limit":
		f.Class, f.Doubtful = turn.Quota, true
	case "quota":
		f.Class = turn.Quota
	case "retryable_transient":
		f.Class = turn.Overload
	}
	return f
}

func upstreamError(m message) *turn.Failure {
	return &turn.Failure{Step: stepCause, Code: m.value("code")}
}

func bridgeError(m message) *turn.Failure {
	// This code only says that an earlier failure was not retried.
	if m.value("detail") == "stream_incomplete" {
		return nil
	}
	return &turn.Failure{Step: stepCause, Code: m.value("detail")}
}

func markedUnavailable(m message) *turn.Failure {
	f := &turn.Failure{Step: stepDecision, Class: turn.Auth, LockedOut: true, Status: m.status(), Code: m.value("account_status")}
	if f.Code == "deactivated" {
		f.Code = "account_deactivated"
	}
	return f
}

func refreshFailed(m message) *turn.Failure {
	if m.value("permanent") != "True" {
		return nil
	}
	return &turn.Failure{Step: stepDecision, Class: turn.Auth, LockedOut: true, Code: m.value("code")}
}

func noAccount(step int) func(message) *turn.Failure {
	return func(m message) *turn.Failure {
		return &turn.Failure{Step: step, Class: turn.NoAccount, Code: m.value("error_code")}
	}
}

func selectionResult(m message) *turn.Failure {
	if m.value("selected_account_id") != "" {
		return nil
	}
	return noAccount(stepDecision)(m)
}

// answer takes an empty pool, and the 429 that a bridge handshake leaves no
// other trace of. The proxy's other answers are about its own clients.
func answer(m message) *turn.Failure {
	f := &turn.Failure{Step: stepAnswer, Status: m.status(), Code: m.value("code")}
	switch {
	case f.Code == "no_accounts", f.Code == "usage_limit_reached" && m.says("Rate limit exceeded. Try again in"):
		f.Class = turn.NoAccount
	case f.Status != 429 || f.Code != "" && f.Code != "usage_limit_reached":
		return nil
	case m.says("The usage limit has been reached"):
		f.Class = turn.Quota
	}
	return f
}
