package check_test

import (
	"fmt"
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
	for _, s := range v.series(t, "Events") {
		for _, p := range s.Values {
			lines = append(lines, p.Text)
		}
	}
	return lines
}

func testPanels(t *testing.T, v view, s *scene) {
	t.Helper()
	for title, want := range map[string]float64{"Available": 9, "Next back": 45 * 60, "Pool runs dry in": -1, "Unknown formats": 1, "Heartbeat age": 0} {
		assert.InDelta(t, want, v.stat(t, title), 0, title)
	}
	assert.Equal(t, "OK", v.word(t, "Pool"))

	at := func(minute float64) string { return fmt.Sprint(s.at(minute).UnixMilli()) }
	assert.ElementsMatch(t, []row{
		{"Account": "team", "Seat": "seat0001", "Why": "5h limit reached", "Blocked since": at(-20.5), "Back at": at(60), "Back in": "3600"},
		{"Account": "Ann's (main)", "Why": "7d limit reached", "Blocked since": at(-10.5), "Back at": at(3000), "Back in": "180000"},
		{"Account": "revoked", "Why": "needs login", "Blocked since": at(-15.5)},
		{"Account": "full", "Why": "5h window full", "Back at": at(45), "Back in": "2700"},
	}, v.table(t, "Who is out"))

	used := []string{"5h used", "1d used", "7d used", "30d used"}
	assert.ElementsMatch(t, []string{
		"team seat0001 100 - - -", "team seat0002 12 - 34 -", "Ann's (main) - - - 100 -", "revoked - - 100 - -",
		"back - - - - -", "upgraded - - - 5 -", "full - 100 - - -", "credits seat0003 100 - - -", "late seat0006 - - 1 -",
		"burner seat0004 80 - 80 -", "monthly seat0005 - 80 - 80", "review30 - - - - -", "review14 - - - - -",
	}, cells(v.table(t, "Accounts"), append([]string{"Account", "Seat"}, used...)...))
	assert.ElementsMatch(t, []string{
		"credits gpt-5.3-codex-spark 100 - - -", "review30 code_review 7 - 7 -", "review14 code_review - 7 - 7",
	}, cells(v.table(t, "Model limits"), append([]string{"Account", "Limit"}, used...)...))
	assert.ElementsMatch(t, []string{
		"team quota 100 - - - 4830", "team quota 100 - - - 4770", "revoked quota - 100 - - 36930",
		"Ann's (main) quota - - 100 - 180630", "back quota - - - 100 420",
	}, cells(v.table(t, "Quota at each refusal"), slices.Concat([]string{"Account", "Class"}, used, []string{"Time to reset"})...))

	soonest := slices.DeleteFunc(v.table(t, "Forecast"), func(r row) bool { return r["5h full at"] == nil })
	require.Equal(t, []string{"burner"}, cells(soonest, "Account"))
	assert.InDelta(t, s.millis(10), soonest[0].number(t, "5h full at"), 3*60e3, "20% is left, at 2% a minute")

	assert.Equal(t, map[string]float64{"teamseat0001": 100, "teamseat0002": 12, "full": 100, "creditsseat0003": 100, "burnerseat0004": 80},
		v.lastValues(t, "5h window used"), "a weekly-only account has no five-hour line")
	states := v.lastValues(t, "State")
	for who, want := range map[string]string{"teamseat0002": "ok", "creditsseat0003": "on credits", "full": "full", "teamseat0001": "blocked", "revoked": "needs login"} {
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
		{"eam", "codex", nil},
		{"ann", "codex", []string{"Ann's (main)"}},
		{regexp.QuoteMeta("Ann's (main)"), "codex", []string{"Ann's (main)"}},
		{"", regexp.QuoteMeta("gpt-5.3-codex-spark"), []string{"credits"}},
		{"", `(code_review|gpt-5\.3-codex-spark)`, []string{"credits"}},
		{"", ".*", []string{"team", "Ann's (main)", "revoked", "full", "credits"}},
		{"nobody", ".*", nil},
	} {
		v.account, v.family = c.account, c.family
		assert.ElementsMatch(t, c.blocked, cells(v.table(t, "Who is out"), "Account"), c)
		assert.Equal(t, c.blocked == nil, v.logLines(t) == nil, c)
		assert.InDelta(t, 9, v.stat(t, "Available"), 0, "the pool is always whole")
	}
}

func testRecipes(t *testing.T, s server, end time.Time) {
	t.Helper()
	for heading, want := range map[string]map[string]float64{
		"Who is blocked?":                   {"team": 1, "weekly": 1, "revoked": 1, "credits": 1},
		"How long until each block ends?":   {"team": 3601, "weekly": 180001, "credits": 5401},
		"Who needs a new login?":            {"revoked": 1},
		"How many accounts are free?":       {"": 9},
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
	assert.InDelta(t, 10*60, v.stat(t, "Pool runs dry in"), 3*60, "20% is left, at 2% a minute")
}
