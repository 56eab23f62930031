package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStampsAreReadAsSQLiteHoldsThem(t *testing.T) {
	var p stampParser
	for text, want := range map[string]instant{
		"2026-09-01 12:00:07":           instantOf(at(7)),
		"2026-09-01 12:59:07.25":        instantOf(at(59*60 + 7.25)),
		"2026-09-01 13:00:00.000001999": instantOf(at(3600)) + 1,
		"2026-09-01 12:60:00":           never,
		"2026-09-01 24:00:00":           never,
		"2026-09-01 12:00.07":           never,
		"2026-09-01 12:00:07Z":          never,
		"2026-09-01":                    never,
	} {
		assert.Equal(t, want, p.parse([]byte(text)), text)
	}
}
