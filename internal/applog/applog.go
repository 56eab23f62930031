// Package applog reads the messages of codex-lb's application log that tell of
// a failure.
package applog

import (
	"regexp"
	"strconv"
	"strings"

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
	read   func(message) *turn.Failure
}{
	{"Failover decision ", failover},
	{"Recorded transient account error ", upstreamError},
	{"Not retrying non-recoverable stream failure ", upstreamError},
	{"http_bridge_event event=terminal_error ", bridgeError},
	{"Marking account unavailable ", markedUnavailable},
	{"Auth Guardian refresh failed ", refreshFailed},
	{"No account selected ", noAccount(stepCause)},
	{"Proxy account selection result ", selectionResult},
	{"Websocket account selection failed ", noAccount(stepAnswer)},
	{"Proxy streaming exhausted accounts ", noAccount(stepAnswer)},
	{"proxy_error_response ", answer},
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
		m := message(text)
		if t.Failure = rule.read(m); t.Failure == nil {
			return false
		}
		t.Account, t.RequestID, t.Model = AccountID(m.value("account_id")), m.requestID(), m.value("model")
		if m.value("transport") == "websocket" {
			t.Transport = "websocket"
		}
		return true
	}
	return false
}

func failover(m message) *turn.Failure {
	f := &turn.Failure{LogStep: stepDecision}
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
	return &turn.Failure{LogStep: stepCause, Code: m.value("code")}
}

func bridgeError(m message) *turn.Failure {
	// This code only says that an earlier failure was not retried.
	if m.value("detail") == "stream_incomplete" {
		return nil
	}
	return &turn.Failure{LogStep: stepCause, Code: m.value("detail")}
}

func markedUnavailable(m message) *turn.Failure {
	f := &turn.Failure{LogStep: stepDecision, Class: turn.Auth, LockedOut: true, Status: m.status(), Code: m.value("account_status")}
	if f.Code == "deactivated" {
		f.Code = "account_deactivated"
	}
	return f
}

func refreshFailed(m message) *turn.Failure {
	if m.value("permanent") != "True" {
		return nil
	}
	return &turn.Failure{LogStep: stepDecision, Class: turn.Auth, LockedOut: true, Code: m.value("code")}
}

func noAccount(step int) func(message) *turn.Failure {
	return func(message) *turn.Failure { return &turn.Failure{LogStep: step, Class: turn.NoAccount} }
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
	f := &turn.Failure{LogStep: stepAnswer, Status: m.status(), Code: m.value("code")}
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

// message is a sentence followed by key=value pairs.
type message string

// value gives a pair's value. It stops at free text, which could imitate a pair.
func (m message) value(key string) string {
	for pair := range strings.SplitSeq(string(m), " ") {
		switch name, value, isPair := strings.Cut(pair, "="); {
		case !isPair:
		case name == "message", name == "error", name == "error_message":
			return ""
		case name == key:
			if value = strings.Trim(value, "\"\r\n"); value == "None" || value == "-" || value == "<redacted>" {
				return ""
			}
			return strings.Clone(value)
		}
	}
	return ""
}

func (m message) says(text string) bool { return strings.Contains(string(m), ` message="`+text) }

func (m message) status() int {
	status, _ := strconv.Atoi(m.value("status"))
	return status
}

// requestID leaves out the ids of bridge connections, which nothing else shares.
func (m message) requestID() string {
	if id := m.value("request_id"); !strings.HasPrefix(id, "http_bridge_connect_") {
		return id
	}
	return ""
}

// rowSuffix is what codex-lb adds to ChatGPT's account id to name its own row.
var rowSuffix = regexp.MustCompile(`(_[0-9a-f]{8})?(__copy\d+)?$`)

// AccountID gives the archive's id for one of codex-lb's own, or "" if it has none.
func AccountID(id string) string {
	// The archive has no id for these, and the first kind is a hash of an address.
	if strings.HasPrefix(id, "email_") || strings.HasPrefix(id, "local_") {
		return ""
	}
	return rowSuffix.ReplaceAllString(id, "")
}
