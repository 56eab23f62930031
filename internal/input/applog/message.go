package applog

import (
	"strconv"
	"strings"
)

// message is a sentence with key=value pairs, and the free text after them.
// Clients choose request ids and models, and codex-lb logs them unquoted, so a
// key that stands twice has no value that can be trusted.
type message struct{ pairs, prose string }

// parseMessage cuts at the last freeText key, so that a client cannot end the
// pairs early, after some of its own.
func parseMessage(text, freeText string) message {
	if at := strings.LastIndex(text, freeText); freeText != "" && at >= 0 {
		return message{pairs: text[:at], prose: text[at+len(freeText):]}
	}
	return message{pairs: text}
}

func (m message) value(key string) string {
	var value string
	for rest, found := m.pairs, false; ; found = true {
		at := indexOfKey(rest, key)
		if at < 0 {
			break
		}
		if found {
			return ""
		}
		rest = rest[at+len(key)+1:]
		value, _, _ = strings.Cut(rest, " ")
	}
	if value = strings.Trim(value, "\"\r\n"); value == "None" || value == "-" || value == "<redacted>" {
		return ""
	}
	return strings.Clone(value)
}

// indexOfKey finds a key that follows a space and has a value, or gives -1.
func indexOfKey(text, key string) int {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '=')
		if at += next; next < 0 {
			return -1
		}
		if start := at - len(key); start > 0 && text[start-1] == ' ' && text[start:at] == key {
			return start
		}
	}
}

// isNone reports whether a key stands once, and has Python's None for its value.
func (m message) isNone(key string) bool {
	return strings.Count(m.pairs, " "+key+"=") == 1 && strings.Contains(m.pairs, " "+key+"=None")
}

// from leaves out the pairs before a key, or all if its value cannot be trusted.
func (m message) from(key string) message {
	if m.value(key) == "" {
		return message{}
	}
	return message{m.pairs[indexOfKey(m.pairs, key)-1:], m.prose}
}

// says reports whether the prose starts with text. Releases from 1.22 on quote it.
func (m message) says(text string) bool {
	return strings.HasPrefix(strings.TrimPrefix(m.prose, `"`), text)
}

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

// AccountID gives the archive's id for one of codex-lb's own, or "" if it has
// none. codex-lb adds "_" and 8 hex digits, and "__copy2" for a second import.
func AccountID(id string) string {
	// The archive has no id for these, and the first kind is a hash of an address.
	if strings.HasPrefix(id, "email_") || strings.HasPrefix(id, "local_") {
		return ""
	}
	if stem := strings.TrimRight(id, "0123456789"); stem != id && strings.HasSuffix(stem, "__copy") {
		id = strings.TrimSuffix(stem, "__copy")
	}
	if at := len(id) - len("_12345678"); at >= 0 && id[at] == '_' && strings.Trim(id[at+1:], "0123456789abcdef") == "" {
		return id[:at]
	}
	return id
}
