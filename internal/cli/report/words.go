package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
)

// number spells a count with its thousands apart, as in "12,345".
func number(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func requests(n int64) string {
	if n == 1 {
		return "1 request"
	}
	return number(n) + " requests"
}

// about rounds an estimate to two digits.
func about(n int64) string {
	unit := int64(1)
	for n/unit >= 100 {
		unit *= 10
	}
	return number((n + unit/2) / unit * unit)
}

func dollars(usd float64) string {
	if usd < 10 {
		return fmt.Sprintf("$%.2f", usd)
	}
	return "$" + number(int64(math.Round(usd)))
}

func percent(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// length spells some seconds, and none as a dash.
func length(seconds int64) string {
	if seconds == 0 {
		return "-"
	}
	return screen.Span(seconds)
}

func moment(unix int64) string { return time.Unix(unix, 0).Format("Mon Jan _2 15:04") }

func planName(plan string) string { return cmp.Or(plan, "unknown") }
