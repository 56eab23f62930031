package quota

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quotalog/quotalog/stages/turn"
)

// kinds gives the usual length of each kind of window.
var kinds = [...]struct {
	name    string
	minutes int64
}{{"5h", 300}, {"1d", 1440}, {"7d", 10080}, {"30d", 43200}}

func usualMinutes(kind string) int64 {
	for _, k := range kinds {
		if k.name == kind {
			return k.minutes
		}
	}
	return 0
}

// kindOf gives the kind whose length is within 5% of minutes, or "".
func kindOf(minutes *int64) string {
	for _, k := range kinds {
		if minutes != nil && agree(minutes, &k.minutes, k.minutes/20) {
			return k.name
		}
	}
	return ""
}

// LengthName names a window by its kind or, if it is of none, by its length.
func LengthName(minutes int64) string {
	switch kind := kindOf(&minutes); {
	case kind != "":
		return kind
	case minutes%1440 == 0:
		return fmt.Sprintf("%dd", minutes/1440)
	case minutes%60 == 0:
		return fmt.Sprintf("%dh", minutes/60)
	default:
		return fmt.Sprintf("%dm", minutes)
	}
}

// nameWindows names slots by their length, and by position only as the
// fallback. It adds unusual lengths to drift.
func nameWindows(r *turn.Reading, drift []turn.Finding) []turn.Finding {
	slots := r.Slots()
	for _, s := range slots {
		s.Window = cmp.Or(s.Window, kindOf(s.Minutes))
	}
	for i, fallback := range [2]string{"5h", "7d"} {
		s, other := slots[i], slots[1-i]
		if s.Window != "" || !s.HasValues() || s.Vacant() {
			continue
		}
		if other.Window != fallback {
			s.Window = fallback
		}
		if s.Minutes != nil {
			if finding := (turn.Finding{Kind: turn.NewWindow, Name: fmt.Sprintf("%d minutes", *s.Minutes)}); !slices.Contains(drift, finding) {
				drift = append(drift, finding)
			}
		}
	}
	return drift
}
