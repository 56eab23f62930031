package check_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

type activeAlert struct{ Labels, Annotations map[string]string }

// activeAlerts asks Loki's ruler, and reports whether it has evaluated every rule.
func activeAlerts(t *testing.T, s server) (alerts []activeAlert, evaluated bool) {
	t.Helper()
	type state struct {
		Name, Health, LastError string
		Alerts                  []activeAlert
	}
	answer, err := data[struct{ Groups []struct{ Rules []state } }](t, s, "/prometheus/api/v1/rules")
	if err != nil || len(answer.Groups) == 0 {
		return nil, false
	}
	evaluated = true
	for _, r := range answer.Groups[0].Rules {
		require.Empty(t, r.LastError, r.Name)
		alerts, evaluated = append(alerts, r.Alerts...), evaluated && r.Health == "ok"
	}
	return alerts, evaluated
}

// lokiCases give each rule a case in which it fires, and near misses in which it must not.
var lokiCases = map[string]struct {
	play func(*scene)
	// upTo is the minute of the last heartbeat.
	upTo float64
	// firing has a pattern for each alert's summary.
	firing map[string]string
}{
	"healthy": {play: func(s *scene) { s.healthy(-20, "a", "b", "c") }},
	"recovered": {play: func(s *scene) {
		s.healthy(-20, "c", "d")
		s.refusal(-20, seat{account: "a"}, fiveHours, -1)
		s.revocation(-20, seat{account: "b"})
		s.healthy(-0.5, "b")
		s.drift(-62, seat{account: "b"})
	}},
	"one-seat-blocked": {play: func(s *scene) {
		s.refusal(-20, seat{"a", "seat0001"}, fiveHours, 60)
		s.reading(-1, seat{"a", "seat0002"}, s.window(fiveHours, 1, 200), s.window(week, 1, 5000))
	}, firing: map[string]string{"CodexAccountBlocked": `^Ann's \(main\) \(seat seat0001\) is blocked until 2\d+-\d+-\d+ [\d:]+ \+0000 UTC\.$`}},
	"model-blocked": {
		play:   func(s *scene) { s.modelBlock(-20, seat{account: "b"}) },
		firing: map[string]string{"CodexAccountBlocked": `^Account b is blocked on gpt-5.3-codex-spark until 2`},
	},
	"revoked": {play: func(s *scene) {
		s.healthy(-20, "b")
		s.refusal(-20, seat{account: "a"}, fiveHours, 60)
		s.revocation(-1, seat{account: "a"})
	}, firing: map[string]string{"CodexAccountNeedsLogin": `^Ann's \(main\) needs`}},
	"two-of-three-full": {play: func(s *scene) {
		s.healthy(-20, "c")
		s.fill(-20, "a", "b")
	}, firing: map[string]string{"CodexPoolLow": `: 1 left\.$`}},
	"all-full": {play: func(s *scene) { s.fill(-20, "a", "b") }, firing: map[string]string{"CodexPoolEmpty": `^No account can take a request until 2`}},
	"burning": {
		play:   func(s *scene) { s.burn(seat{account: "a"}, fiveHours, week) },
		firing: map[string]string{"CodexPoolRunningDry": `free at 2`},
	},
	"late":   {play: func(s *scene) { s.healthy(-20, "a") }, upTo: -4, firing: map[string]string{"QuotalogDeliveryFailing": `late`}},
	"silent": {play: func(s *scene) { s.healthy(-20, "a") }, upTo: -10, firing: map[string]string{"QuotalogSilent": `nothing`}},
	"drifted": {play: func(s *scene) {
		s.healthy(-50, "a")
		s.drift(-40, seat{account: "a"})
	}, firing: map[string]string{"QuotalogFormatDrift": `not understand`}},
}

func (s *scene) fill(minute float64, accounts ...string) {
	for _, account := range accounts {
		s.reading(minute, seat{account: account}, s.window(fiveHours, 100, 60), s.window(week, 20, 5000))
	}
}

func testLokiAlerts(t *testing.T, s stack) {
	t.Helper()
	// The ruler runs on the real clock, so the rules lose their waits. promtool tests those.
	rules := regexp.MustCompile(`(?m)^ +for: .*\n`).ReplaceAll(read(t, lokiRules), nil)
	config := write(t, []byte(`accounts: [{id: a, name: "Ann's (main)"}]`), t.TempDir(), "config.yaml")
	for name, c := range lokiCases {
		scene := &scene{end: time.Now().Truncate(time.Minute)}
		c.play(scene)
		s.replay(t, name, "--config.file", config, scene.write(t, c.upTo))
		write(t, rules, s.Dir, "rules", name, "quotalog.yaml")
	}
	for name, c := range lokiCases {
		var alerts []activeAlert
		await(t, "the ruler", func() (evaluated bool) {
			alerts, evaluated = activeAlerts(t, s.tenant(name))
			return evaluated
		})
		var firing []string
		for _, a := range alerts {
			firing = append(firing, a.Labels["alertname"])
			assert.Regexp(t, c.firing[a.Labels["alertname"]], a.Annotations["summary"], name)
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(c.firing)), firing, name)
	}
}

const prometheusRuleTests = "dashboards/alerts/prometheus_test.yaml"

func TestPrometheusAlerts(t *testing.T) {
	need(t, "promtool")
	run(t, "promtool", "check", "rules", "--lint-fatal", root+"/"+prometheusRules)
	run(t, "promtool", "test", "rules", root+"/"+prometheusRuleTests)
}

func TestEveryAlertHasAFiringAndAQuietCase(t *testing.T) {
	type outcome struct {
		alert string
		fires bool
	}
	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Alerts    []any `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	require.NoError(t, yaml.Unmarshal(read(t, prometheusRuleTests), &file))
	var inPromtool, onLoki []outcome
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			inPromtool = append(inPromtool, outcome{c.Alertname, len(c.Alerts) > 0})
		}
	}
	for _, r := range loadRules(t, prometheusRules) {
		assert.Subset(t, inPromtool, []outcome{{r.Alert, true}, {r.Alert, false}})
	}
	for _, r := range loadRules(t, lokiRules) {
		for _, c := range lokiCases {
			onLoki = append(onLoki, outcome{r.Alert, c.firing[r.Alert] != ""})
		}
		assert.Subset(t, onLoki, []outcome{{r.Alert, true}, {r.Alert, false}})
	}
}
