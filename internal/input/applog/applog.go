// Package applog reads codex-lb's application log: it finds codex-lb's own text
// in a line, and decodes the messages that tell of a failure or a selection.
package applog

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// rule says how to read the messages that start with certain words.
type rule struct {
	start string
	kind  turn.Kind
	// freeText is the key after which prose starts, which could imitate a pair.
	freeText string
	// read fills in what is particular to the message. It may leave the turn empty.
	read func(message, *turn.Turn)
}

var rules = []rule{
	{"Selected account_id=", turn.Selection, "", selected},
	{"Selected preferred account ", turn.Selection, "", selected},
	{"Proxy preferred account unavailable ", turn.Selection, " error=", ownerUnavailable},
	{"Proxy account selection result ", turn.Report, " error=", selectionResult},
	{"No account selected ", turn.Report, " error=", noneSelected},
	{"Websocket account selection failed ", turn.Report, " error=", selectionFailed},
	{"Proxy streaming exhausted accounts ", turn.Report, " error=", selectionFailed},
	{"proxy_error_response ", turn.Report, " message=", answer},
	{"Failover decision ", turn.Report, "", failover},
	{"Recorded transient account error ", turn.Report, "", upstreamError},
	{"Not retrying non-recoverable stream failure ", turn.Report, "", upstreamError},
	{"http_bridge_event event=terminal_error ", turn.Report, " error_message=", bridgeError},
	{"Marking account unavailable ", turn.Report, " message=", markedUnavailable},
	{"Deactivating account ", turn.Report, " message=", markedUnavailable}, // up to 1.19
	{"Auth Guardian refresh failed ", turn.Report, "", refreshFailed},
}

func ruleFor[T string | []byte](text T) *rule {
	for i := range rules {
		if r := &rules[i]; len(text) >= len(r.start) && text[0] == r.start[0] && string(text[:len(r.start)]) == r.start {
			return r
		}
	}
	return nil
}

// Kind tells from a message's first words what it may be: a report, a
// selection, or else just a tick.
func Kind(text []byte) turn.Kind {
	if r := ruleFor(text); r != nil {
		return r.kind
	}
	return turn.Tick
}

// Read fills t from a message, and sets its kind.
func Read(text string, t *turn.Turn) {
	t.Kind = turn.Tick
	r := ruleFor(text)
	if r == nil {
		return
	}
	m := parseMessage(text, r.freeText)
	if r.read(m, t); t.Failure != nil {
		t.Kind, t.Failure.Witness = turn.Report, turn.Remark
	}
	if t.Kind == turn.Tick {
		return
	}
	if t.Stamp().Nanosecond() == 0 {
		t.Slack = time.Second - 1 // the text format cuts the fraction off
	}
	f := t.Failure
	if f != nil && f.Class != turn.NoAccount && f.Step != turn.StepAnswer {
		t.Handle = m.value("account_id")
	}
	t.Account, t.RequestID = AccountID(t.Handle), m.requestID()
	if f == nil || !f.LockedOut { // those lines have no model, but an alias that may be an address
		t.Model = m.value("model")
	}
	if m.value("transport") == "websocket" {
		t.Transport = "websocket"
	}
}

func selected(m message, t *turn.Turn) {
	t.Kind, t.Handle = turn.Selection, m.value("account_id")
}

// ownerUnavailable reads a search that could take only one account. It is a
// selection of none, since it takes back the "No account selected" before it.
func ownerUnavailable(_ message, t *turn.Turn) { t.Kind = turn.Selection }

func selectionResult(m message, t *turn.Turn) {
	code := m.value("error_code")
	if t.Handle = m.value("selected_account_id"); m.isNone("selected_account_id") && meansEmptyPool(code) {
		t.Failure = &turn.Failure{Step: turn.StepDecision, Class: turn.NoAccount, Code: code}
	} else {
		t.Kind = turn.Selection
	}
}

// meansEmptyPool judges the code of a search that found no account. The others
// are about codex-lb's own caps and policies, or about one particular account.
func meansEmptyPool(code string) bool {
	return slices.Contains([]string{"", "no_accounts", "usage_limit_reached", "quota_exhausted"}, code)
}

// saysEmptyPool judges codex-lb's own words, where it logs no code that tells.
func saysEmptyPool(m message) bool {
	return slices.ContainsFunc([]string{
		"No available accounts", "No active accounts", "All accounts ", "Rate limit exceeded. Try again in", "Usage limit reached",
	}, m.says)
}

func noneSelected(m message, t *turn.Turn) {
	if m.prose == "" || saysEmptyPool(m) {
		t.Failure = &turn.Failure{Step: turn.StepCause, Class: turn.NoAccount}
	}
}

func selectionFailed(m message, t *turn.Turn) {
	if code := m.value("error_code"); meansEmptyPool(code) && m.value("require_preferred") != "True" {
		t.Failure = &turn.Failure{Step: turn.StepAnswer, Class: turn.NoAccount, Code: code}
	}
}

// answer takes an empty pool, and the 429 that a bridge handshake leaves no
// other trace of. The proxy's other answers are about its own clients. 1.20 and
// 1.21 log neither code nor message, so their 429 may be any of these.
func answer(m message, t *turn.Turn) {
	m = m.from("status") // what stands before is the client's
	f := &turn.Failure{Step: turn.StepAnswer, Status: m.status(), Code: m.value("code")}
	switch {
	case f.Code == "no_accounts", meansEmptyPool(f.Code) && saysEmptyPool(m):
		f.Class = turn.NoAccount
	case f.Status != http.StatusTooManyRequests, f.Code != "" && f.Code != "usage_limit_reached", f.Code == "" && m.prose == "":
		return
	case m.says("The usage limit has been reached"):
		f.Class = turn.Quota
	}
	t.Failure = f
}

func failover(m message, t *turn.Turn) {
	t.Failure = &turn.Failure{Step: turn.StepDecision}
	switch f := t.Failure; m.value("failure_class") {
	case "rate_limit":
		f.Class, f.Doubtful = turn.Quota, true
	case "quota":
		f.Class = turn.Quota
	case "retryable_transient":
		f.Class = turn.Overload
	}
}

func upstreamError(m message, t *turn.Turn) {
	t.Failure = &turn.Failure{Step: turn.StepCause, Code: m.value("code")}
}

func bridgeError(m message, t *turn.Turn) {
	// This code only says that an earlier failure was not retried.
	if code := m.value("detail"); code != "stream_incomplete" {
		t.Failure = &turn.Failure{Step: turn.StepCause, Code: code}
	}
}

func markedUnavailable(m message, t *turn.Turn) {
	code := m.value("account_status")
	if code == "deactivated" || strings.HasPrefix(m.pairs, "Deactivating") {
		code = "account_deactivated"
	}
	t.Failure = &turn.Failure{Step: turn.StepDecision, Class: turn.Auth, LockedOut: true, Status: m.status(), Code: code}
}

func refreshFailed(m message, t *turn.Turn) {
	if m.value("permanent") == "True" {
		t.Failure = &turn.Failure{Step: turn.StepDecision, Class: turn.Auth, LockedOut: true, Code: m.value("code")}
	}
}
