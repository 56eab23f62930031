package check_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *scene) millis(minute float64) float64 { return float64(s.at(minute).UnixMilli()) }

// lastValues gives the lines that reach the end of the time range, by account and seat.
func (v view) lastValues(t *testing.T, title string) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	for _, s := range v.series(t, title) {
		if last := s.Values[len(s.Values)-1]; last.Time.Equal(v.end) {
			values[s.Metric["codexlb_account_id"]+s.Metric["codexlb_seat"]] = last.Number
		}
	}
	return values
}

func (v view) logLines(t *testing.T) (lines []string) {
	t.Helper()
	for _, s := range v.series(t, "Enriched log") {
		for _, p := range s.Values {
			lines = append(lines, p.Text)
		}
	}
	return lines
}

func testPanels(t *testing.T, v view, s *scene) {
	t.Helper()
	v.assertAllShown(t)
	for title, want := range map[string]float64{
		"Available": 8, "Blocked": 3, "Next block ends": s.millis(60), "Pool runs dry": 0, "Unknown formats": 1, "Last heartbeat": s.millis(0),
	} {
		assert.InDelta(t, want, v.stat(t, title), 0, title)
	}

	// A heartbeat is stamped in the second before its minute.
	assert.ElementsMatch(t, []row{
		{"Account": "team", "Account id": "team", "Seat": "seat0001", "Family": "codex", "Reason": "quota", "Window": "5h",
			"Since": s.millis(-20.5), "Resets at": s.millis(60), "Resets in": 3601.0},
		{"Account": "Ann's (main)", "Account id": "weekly", "Family": "codex", "Reason": "quota", "Window": "7d",
			"Since": s.millis(-10.5), "Resets at": s.millis(3000), "Resets in": 180001.0},
		{"Account": "revoked", "Account id": "revoked", "Family": "codex", "Reason": "auth", "Since": s.millis(-15.5)},
	}, v.table(t, "Blocked accounts"))

	used := []string{"5h used", "1d used", "7d used", "30d used"}
	assert.ElementsMatch(t, []string{
		"team seat0001 blocked 100 - - -", "team seat0002 ok 12 - 34 -", "Ann's (main) - blocked - - 100 -", "revoked - blocked - 100 - -",
		"back - ok - - - -", "upgraded - ok - - 5 -", "full - full 100 - - -", "credits seat0003 on_credits 100 - - -",
		"burner seat0004 ok 80 - 80 -", "monthly seat0005 ok - 80 - 80", "review30 - ok - - - -", "review14 - ok - - - -",
	}, cells(v.table(t, "Accounts"), append([]string{"Account", "Seat", "State"}, used...)...))
	assert.ElementsMatch(t, []string{
		"credits gpt-5.3-codex-spark blocked 100 - - -", "review30 code_review ok 7 - 7 -", "review14 code_review ok - 7 - 7",
	}, cells(v.table(t, "Model limits"), append([]string{"Account", "Family", "State"}, used...)...))
	assert.ElementsMatch(t, []string{
		"team quota 100 - - - 4830", "team quota 100 - - - 4770", "revoked quota - 100 - - 36930",
		"Ann's (main) quota - - 100 - 180630", "back quota - - - 100 420",
	}, cells(v.table(t, "Quota at each refusal"), slices.Concat([]string{"Account", "Class"}, used, []string{"Time to reset"})...))

	forecast := v.table(t, "Forecast")
	require.ElementsMatch(t, []string{"burner", "monthly"}, cells(forecast, "Account"))
	for _, r := range forecast {
		if r["Account"] == "burner" {
			assert.InDelta(t, s.millis(10), r["5h full"], 3*60e3, "20% is left, at 2% a minute")
		}
	}

	assert.Equal(t, map[string]float64{"teamseat0001": 100, "teamseat0002": 12, "full": 100, "creditsseat0003": 100, "burnerseat0004": 80},
		v.lastValues(t, "5h window used"), "a weekly-only account has no five-hour line")
	states := v.lastValues(t, "State")
	for who, want := range map[string]string{"teamseat0002": "ok", "creditsseat0003": "on credits", "full": "full", "teamseat0001": "blocked"} {
		assert.Equal(t, want, v.board.panel(t, "State").word(states[who]), who)
	}
	assert.Equal(t, map[string]float64{"team": 21 * 60, "weekly": 11 * 60, "revoked": 16 * 60, "back": 7 * 60}, sums(v.series(t, "Time blocked"), accountLabel))
	assert.Equal(t, map[string]float64{"team": 2, "weekly": 1, "revoked": 1, "back": 1}, sums(v.series(t, "Refusals"), accountLabel))
	assert.Equal(t, map[string]float64{"auth": 1, "overload": 1, "client": 1}, sums(v.series(t, "Errors by class"), "codexlb_error_class"))
	assert.InDelta(t, 42.5, sums(v.series(t, "Credit balance"), accountLabel)["credits"], 0)

	until := s.at(60).UTC().Format("2006-01-02T15:04Z")
	assert.Subset(t, v.logLines(t), []string{
		"request refused   team/seat0001 limit=codex class=quota code=usage_limit_reached until=" + until + " model=gpt-5.5",
		"account blocked   team/seat0001 limit=codex reason=quota window=5h until=" + until,
		"quota reading     team/seat0002 limit=codex 5h=12% 7d=34% model=gpt-5.5",
		"request failed    upgraded class=overload code=server_is_overloaded model=gpt-5.5",
		"account unblocked back limit=codex end=reset after=7m",
	})
}

const accountLabel = "codexlb_account_id"

func testVariables(t *testing.T, v view) {
	t.Helper()
	for _, c := range []struct {
		account, family string
		blocked         []string
	}{
		{"tea", "codex", []string{"team"}},
		{regexp.QuoteMeta("Ann's (main)"), "codex", []string{"weekly"}},
		{"", regexp.QuoteMeta("gpt-5.3-codex-spark"), []string{"credits"}},
		{"", `(code_review|gpt-5\.3-codex-spark)`, []string{"credits"}},
		{"", ".*", []string{"team", "weekly", "revoked", "credits"}},
		{"nobody", ".*", nil},
	} {
		v.account, v.family = c.account, c.family
		assert.ElementsMatch(t, c.blocked, cells(v.table(t, "Blocked accounts"), "Account id"), c)
		assert.Equal(t, c.blocked == nil, v.logLines(t) == nil, c)
		assert.InDelta(t, 8, v.stat(t, "Available"), 0, "the pool is always whole")
	}
}

func testRecipes(t *testing.T, s server, end time.Time) {
	t.Helper()
	for heading, want := range map[string]map[string]float64{
		"Who is blocked?":                   {"team": 1, "weekly": 1, "revoked": 1, "credits": 1},
		"How long until each block ends?":   {"team": 3601, "weekly": 180001, "credits": 5401},
		"Who needs a new login?":            {"revoked": 1},
		"How many accounts are free?":       {"": 8},
		"How much of a window is used?":     {"team": 100 + 12, "full": 100, "credits": 100, "burner": 80},
		"How often was an account refused?": {"team": 2, "weekly": 1, "revoked": 1, "back": 1},
		"How long was an account blocked?":  {"team": 21, "weekly": 11, "revoked": 16, "back": 7},
		"Which model limits are exhausted?": {"credits": 1},
		"Which errors occur besides quota?": {"": 3},
		"Has a format changed?":             {"": 1},
		"Is quotalog silent?":               {},
	} {
		assert.Equal(t, want, sums(s.instant(t, recipe(t, heading), end), accountLabel), heading)
	}
}

func testForecast(t *testing.T, s stack, end time.Time) {
	t.Helper()
	scene := &scene{end: end}
	scene.burn(seat{account: "only"}, fiveHours, week)
	v := quotaView(t, s.replay(t, "forecast", scene.write(t, 0)), end, time.Hour)
	assert.InDelta(t, scene.millis(10), v.stat(t, "Pool runs dry"), 3*60e3, "20% is left, at 2% a minute")
}
