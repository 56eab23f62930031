// Package skip names the reasons for which input is passed over, and counts them.
package skip

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Reason is one of a fixed set of causes. As an error, it explains itself.
type Reason string

// The reasons.
const (
	BadJSON         Reason = "bad_json"
	NotARecord      Reason = "not_a_record"
	UnplacedLine    Reason = "unplaced_line"
	CodexRollout    Reason = "codex_rollout"
	BadDirection    Reason = "bad_direction"
	BadTimestamp    Reason = "bad_timestamp"
	FutureTimestamp Reason = "future_timestamp"
	DamagedGzip     Reason = "damaged_gzip"
	ZeroBytes       Reason = "zero_bytes"
	OversizeEvent   Reason = "oversize_event"
	BadIdentifier   Reason = "bad_identifier"
	TooManyFamilies Reason = "too_many_families"
	TooManyAccounts Reason = "too_many_accounts"
	TooManyRequests Reason = "too_many_requests"
	UnnamedLog      Reason = "unnamed_log"
	UndeclaredField Reason = "undeclared_field"
)

var explanations = map[Reason]string{
	BadJSON:         "the line is not valid JSON, or is cut short",
	NotARecord:      "the line is no archive record, Codex event or codex-lb log line",
	UnplacedLine:    "the line of the log is none that quotalog knows, which is normal for a banner or a traceback",
	CodexRollout:    "the line is from a session that the Codex CLI saved (a rollout file), which quotalog does not read",
	BadDirection:    "the record's direction is neither server_to_codex nor codex_to_server",
	BadTimestamp:    "the record has no timestamp like 2026-09-12T07:55:04+00:00, with a zone, from 2020 on",
	FutureTimestamp: "the record is stamped over a minute ahead of the clock, so it takes effect at the time of the one before",
	DamagedGzip:     "the gzip data is damaged",
	ZeroBytes:       "there is a run of zero bytes",
	OversizeEvent:   "a part of the event is over the size limit of 1 MiB",
	BadIdentifier:   "an id or name is too long, holds what looks like a key or a token, or is not made of letters, digits and _.-:/+=",
	TooManyFamilies: "the record or its account has more than 32 limit families",
	TooManyAccounts: "the pool already holds 10,000 accounts",
	TooManyRequests: "100,000 requests are already in flight",
	UnnamedLog:      "the file is an application log; name it as a path of its own to read it",
	UndeclaredField: "a field is not in the schema, or has a value of the wrong type",
}

func (r Reason) Error() string { return explanations[r] }

// Notice tells of one thing that was skipped. It never quotes the input.
type Notice struct {
	Reason Reason
	// File and Line say where, if that is known.
	File string
	Line int64
	// Detail adds our own words, such as a range of bytes.
	Detail string
}

func (n Notice) String() string {
	text := n.Reason.Error()
	if n.Detail != "" {
		text += " (" + n.Detail + ")"
	}
	if n.File == "" {
		return text
	}
	return Place(n.File, n.Line) + ": " + text
}

// Place spells a line of a file for a terminal.
func Place(file string, line int64) string { return fmt.Sprintf("%s:%d", Printable(file), line) }

// Printable quotes text, such as a file name, if it could control a terminal.
func Printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}

// Counts holds how often each reason applied.
type Counts map[Reason]int64

func (c Counts) String() string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprintf("%d %s", c[reason], string(reason)))
	}
	return strings.Join(parts, ", ")
}
