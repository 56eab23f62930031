package quota_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/internal/cli/screen"
)

const (
	sceneBoth = `"primary":{"used_percent":30,"window_minutes":300,"reset_at":T+9000},` +
		`"secondary":{"used_percent":50,"window_minutes":10080,"reset_at":T+90000}`
	sceneWeekly = `"primary":{"used_percent":53,"window_minutes":10080,"reset_at":T+90000}`
)

func TestBothWindowsPresent(t *testing.T) {
	s := sceneOf(t)
	s.reading(0, sceneBoth)
	s.as("b", "s", "").reading(1, `"primary":{"used_percent":50,"window_minutes":10079},"secondary":{"used_percent":30,"window_minutes":299}`)
	assert.Equal(t, []string{"a/s codex ok 5h=30 7d=50", "b/s codex ok 5h=30 7d=50"}, s.rows())
}

func TestLoneWeeklyPrimaryAfterBothWereCached(t *testing.T) {
	for _, secondary := range []string{``, `,"secondary":null`, `,"secondary":{"used_percent":0,"window_minutes":0}`} {
		s := sceneOf(t)
		s.reading(0, sceneBoth)
		s.reading(1, sceneWeekly+secondary)
		assert.Equal(t, []string{"a/s codex ok 7d=53"}, s.rows(), secondary)
	}
}

func TestWebSocketNormalisationKeepsDurationAndReset(t *testing.T) {
	s := sceneOf(t)
	s.reading(0, `"primary":{"used_percent":53,"window_minutes":10079,"reset_at":T+90000}`)
	s.as("b", "s", "").reading(10, `"primary":{"used_percent":53,"window_minutes":10079,"reset_after_seconds":500}`)
	s.wait(61)
	assert.Equal(t, []string{"0 quota 10079 90000", "10 quota 10079"}, s.entries("quota", "primary.window_minutes", "primary.reset_at"))
	assert.Equal(t, []string{"0 state 10079 90000", "60 state 10079 90000", "60 state 10079 510"}, s.entries("state", "window.7d.minutes", "window.7d.reset_at"))
}

func TestUnknownOrMissingDurationsFallBackToPosition(t *testing.T) {
	for limits, want := range map[string]string{
		`"primary":{"used_percent":1},"secondary":{"used_percent":2}`:                                          " 5h=1 7d=2",
		`"primary":{"used_percent":1,"window_minutes":15},"secondary":{"used_percent":2,"window_minutes":900}`: " 5h=1 7d=2",
		`"primary":{"used_percent":1},"secondary":{"used_percent":2,"window_minutes":300}`:                     " 5h=2",
		`"primary":{"used_percent":1,"window_minutes":1440},"secondary":{"used_percent":2}`:                    " 1d=1 7d=2",
	} {
		s := sceneOf(t)
		s.reading(0, limits)
		assert.Equal(t, []string{"a/s codex ok" + want}, s.rows(), limits)
	}
}

func TestStatusOfWeeklyOnlyAccountInventsNoFiveHourValue(t *testing.T) {
	s := sceneOf(t)
	s.reading(0, sceneBoth)
	s.reading(1, sceneWeekly+`,"secondary":null`)
	status := screen.Status(s.snapshot(), screen.Style{}, 0)
	assert.Contains(t, status, "7d ███░░  53%")
	assert.NotContains(t, status, "5h")
	assert.NotContains(t, status, "30%")
}

func TestAbsentIsKeptAndAWindowLeavesAtItsReset(t *testing.T) {
	s := sceneOf(t)
	s.reading(0, sceneBoth)
	s.reading(1, `"primary":{"used_percent":100,"window_minutes":300}`)
	s.wait(8999)
	assert.Equal(t, []string{"a/s codex full 5h=100 7d=50"}, s.rows())
	s.wait(9000)
	assert.Equal(t, []string{"a/s codex ok 7d=50"}, s.rows())
	assert.Empty(t, s.blocks())
}

func TestALateReadingRewindsNothing(t *testing.T) {
	s := sceneOf(t)
	s.reading(70, sceneWeekly)
	s.reading(50, sceneBoth)
	s.wait(121)
	assert.Equal(t, []string{"a/s codex ok 7d=53"}, s.rows())
	assert.Equal(t, []string{"120 state 40"}, s.entries("state", "observed_at"))
}
