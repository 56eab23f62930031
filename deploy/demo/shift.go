package main

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

// Each pattern has two groups: a key, and the time after it.
var (
	timestamp = regexp.MustCompile(`("timestamp":")([^"]+)`)
	// Reset times lie in events and headers, within a string's escaped quotes or not.
	resetTime = regexp.MustCompile(`(?i)(resets?[_-]at[\\":]+)(\d{10})`)
)

// shift moves every instant by the whole seconds that put the last record at end.
func shift(archive []byte, end time.Time) ([]byte, error) {
	stamps := timestamp.FindAllSubmatch(archive, -1)
	if len(stamps) == 0 {
		return nil, errors.New("the archive has no records")
	}
	last, err := time.Parse(time.RFC3339, string(stamps[len(stamps)-1][2]))
	by := end.Sub(last).Truncate(time.Second)

	archive = replace(archive, timestamp, func(text string) string {
		at, bad := time.Parse(time.RFC3339, text)
		err = errors.Join(err, bad)
		return at.Add(by).Format(time.RFC3339Nano)
	})
	return replace(archive, resetTime, func(text string) string {
		unix, _ := strconv.ParseInt(text, 10, 64) // ten digits always parse
		return strconv.FormatInt(unix+int64(by.Seconds()), 10)
	}), err
}

func replace(text []byte, pattern *regexp.Regexp, move func(string) string) []byte {
	return pattern.ReplaceAllFunc(text, func(match []byte) []byte {
		groups := pattern.FindStringSubmatch(string(match))
		return []byte(groups[1] + move(groups[2]))
	})
}
