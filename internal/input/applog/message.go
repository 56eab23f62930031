package applog

import (
	"regexp"
	"strconv"
	"strings"
)

// message is a sentence with key=value pairs, and the free text after them.
type message struct{ pairs, prose string }

// value gives a pair's value. Clients choose request ids, and codex-lb logs them
// unquoted, so a key that stands twice has no value that can be trusted.
func (m message) value(key string) string {
	marker := " " + key + "="
	_, rest, _ := strings.Cut(m.pairs, marker)
	value, _, _ := strings.Cut(rest, " ")
	if value = strings.Trim(value, "\"\r\n"); value == "None" || value == "-" || value == "<redacted>" || strings.Contains(rest, marker) {
		return ""
	}
	return strings.Clone(value)
}

func (m message) says(text string) bool { return strings.HasPrefix(m.prose, `"`+text) }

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
