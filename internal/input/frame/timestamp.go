package frame

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// earliest rules out the zero and epoch dates that a broken clock writes.
var earliest = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func parseTime(text []byte) (time.Time, bool) {
	var t time.Time
	if len(text) == 0 || t.UnmarshalText(text) != nil && !parseLooseTime(&t, string(text)) || t.Before(earliest) {
		return time.Time{}, false
	}
	return t.UTC(), true
}

// lastSecond parses an archive's stamps. Most differ from the one before only in their fraction.
type lastSecond struct {
	text [len("2006-01-02T15:04:05.")]byte
	time time.Time
}

func (l *lastSecond) parse(text []byte) (time.Time, bool) {
	const fraction, zone = len(l.text), len(l.text) + 6
	if len(text) < zone || string(text[zone:]) != "+00:00" || text[fraction-1] != '.' {
		return parseTime(text)
	}
	if micros, err := strconv.ParseUint(string(text[fraction:zone]), 10, 32); err == nil && [fraction]byte(text) == l.text {
		return l.time.Add(time.Duration(micros) * time.Microsecond), true
	}
	t, ok := parseTime(text)
	if ok {
		l.text, l.time = [fraction]byte(text), t.Truncate(time.Second)
	}
	return t, ok
}

// prefixTime matches a time that names its zone, or Unix seconds at the start.
var prefixTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)|^\d{10}(\.\d+|\d{3,9})?\b`)

// timeIn gives the time that a supervisor or a log tool put on a line, or zero.
func timeIn(prefix []byte) time.Time {
	text := prefixTime.Find(prefix)
	if len(text) > 0 && text[4] != '-' {
		seconds, _ := strconv.ParseInt(string(text[:10]), 10, 64)
		nanos, _ := strconv.ParseInt((strings.TrimPrefix(string(text[10:]), ".") + "000000000")[:9], 10, 64)
		text = time.Unix(seconds, nanos).UTC().AppendFormat(nil, time.RFC3339Nano)
	}
	t, _ := parseTime(text)
	return t
}

// parseLooseTime takes the other ISO 8601 spellings that name a zone.
func parseLooseTime(t *time.Time, text string) bool {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	text = strings.Replace(strings.ReplaceAll(text, " ", ""), "UTC", "Z", 1)
	for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
		if parsed, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
			*t = parsed
			return true
		}
	}
	return false
}
