package moment

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimesAreLocalUnlessTheyNameAZone(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("", 2*3600)
	now := time.Date(2026, 9, 12, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"now":                         "09-12 10:00",
		"2h":                          "09-12 08:00",
		"1d 2h ago":                   "09-11 08:00",
		"9:05":                        "09-12 07:05",
		"14:05":                       "09-11 12:05",
		"2:05 pm":                     "09-11 12:05",
		"09:05 UTC":                   "09-12 09:05",
		"2026-09-01":                  "08-31 22:00",
		" 2026-9-1  14:05 ":           "09-01 12:05",
		"2026-09-01t14:05:00z":        "09-01 14:05",
		"2026-09-01 14:05:00.5 -0100": "09-01 15:05",
	} {
		var v Value
		require.NoError(t, v.Set(text), text)
		assert.Equal(t, want, v.Before(now).UTC().Format("01-02 15:04"), text)
	}
}

func TestWhatIsAmbiguousIsRefused(t *testing.T) {
	for _, text := range []string{"01/02/2026", "1.2.2026", "14", "", "25:00"} {
		assert.ErrorContains(t, new(Value).Set(text), "use a time such as", text)
	}
}
