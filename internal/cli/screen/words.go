// Package screen lays out what people read in a terminal.
package screen

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Span spells a number of seconds in its two largest units, as in "4d15h".
func Span(seconds int64) string {
	seconds = max(seconds, 0)
	switch minutes, hours, days := seconds/60, seconds/3600, seconds/86400; {
	case days > 0:
		return fmt.Sprintf("%dd%02dh", days, hours%24)
	case hours > 0:
		return fmt.Sprintf("%dh%02dm", hours, minutes%60)
	case minutes > 0:
		return fmt.Sprintf("%dm", minutes)
	default:
		return fmt.Sprintf("%ds", seconds)
	}
}

// Instant spells Unix seconds to the minute, in local time with its zone.
func Instant(unix int64) string { return time.Unix(unix, 0).Format("2006-01-02 15:04 MST") }

func clock(unix int64) string { return time.Unix(unix, 0).Format("Jan 2 15:04 MST") }

// Bytes spells a size.
func Bytes(n int64) string {
	switch size := float64(n); {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", size/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1f MB", size/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.1f kB", size/1e3)
	default:
		return Count(n, "byte")
	}
}

// Count spells a number with its noun, as in "2 files".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok {
		noun = stem + "ie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// percent rounds down, so that only a full window reads 100%.
func percent(used float64) string { return fmt.Sprintf("%.0f%%", math.Floor(used)) }

// shortID cuts a UUID to its first group, and leaves other ids whole.
func shortID(id string) string {
	if len(id) == 36 && id[8] == '-' {
		return id[:8]
	}
	return id
}
