// Package moment reads a time as people type it.
package moment

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// Value is a flag that holds a time. The zero value means now.
type Value struct {
	// End stands for the time of the input's last record.
	End bool

	ago     time.Duration
	instant time.Time
	// timeOfDay says that the instant has no date.
	timeOfDay bool
}

// IsNow reports whether no other time was given.
func (v *Value) IsNow() bool { return *v == Value{} }

// Before gives the time. An age counts back from now, and a time of day is the last one up to now.
func (v *Value) Before(now time.Time) time.Time {
	switch t := v.instant; {
	case v.timeOfDay:
		year, month, day := now.In(t.Location()).Date()
		on := func(day int) time.Time {
			return time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), 0, t.Location())
		}
		if on(day).After(now) {
			return on(day - 1)
		}
		return on(day)
	case t.IsZero():
		return now.Add(-v.ago).Truncate(time.Second)
	default:
		return t
	}
}

func (*Value) String() string { return "" }

// Set implements [flag.Value].
func (v *Value) Set(text string) error {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if text == "now" || text == "end" {
		*v = Value{End: text == "end"}
		return nil
	}
	age := strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(text, "ago"), "-"), " ", "")
	if ago, err := model.ParseDuration(age); err == nil {
		*v = Value{ago: time.Duration(ago)}
		return nil
	}
	text = strings.Replace(strings.ToUpper(text), "UTC", "Z", 1)
	text = strings.ReplaceAll(dateThenTime.ReplaceAllString(text, "${1}T"), " ", "")
	for _, layout := range layouts() {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			*v = Value{instant: t, timeOfDay: !strings.HasPrefix(layout, "2006")}
			return nil
		}
	}
	return errors.New("use a time such as 14:05, 2026-09-12, 2026-09-12 14:05 or 2026-09-12T14:05:00Z, or an age such as 2h")
}

var dateThenTime = regexp.MustCompile(`^(\d{4}-\d+-\d+) `)

// layouts has no date that starts with a day or a month, since 01/02 could be either.
func layouts() []string {
	all := []string{"2006-1-2"}
	for _, date := range []string{"2006-1-2T", ""} {
		for _, clock := range []string{"15:04:05", "15:04", "3:04PM", "3PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
				all = append(all, date+clock+zone)
			}
		}
	}
	return all
}
