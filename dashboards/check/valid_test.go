package check_test

import (
	"encoding/json"
	"image"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type classic = dashboard.Dashboard //nolint:staticcheck // the format that is generated

// violations gives text, since the SDK's error is an empty list, not nil, when all is well.
func violations(text string) string {
	if err := new(classic).UnmarshalJSONStrict([]byte(text)); err != nil {
		return err.Error()
	}
	return ""
}

func TestDashboardsFitTheSDKsSchema(t *testing.T) {
	plugins.RegisterDefaultPlugins()
	for _, path := range []string{quotaBoard, metricsBoard} {
		text := string(read(t, path))
		assert.Empty(t, violations(text), path)
		for _, key := range []string{"refId", "cellHeight", "lineInterpolation", "gridPos"} {
			assert.Contains(t, violations(strings.ReplaceAll(text, key, "mistyped")), "mistyped", "the SDK does not check %s", key)
		}

		var d classic
		require.NoError(t, json.Unmarshal([]byte(text), &d))
		require.NoError(t, d.Validate(), path)
		again, err := json.Marshal(d)
		require.NoError(t, err)
		assert.JSONEq(t, text, string(again), "the SDK drops a part of %s", path)
		assert.NotContains(t, text, "inControlsMenu", "the link to the other dashboard is hidden")
		// The SDK lets an option of a fixed set of words stay empty.
		assert.NotRegexp(t, `"(\w*[mM]ode|type|orientation|placement|sort\w*|\w+Strategy)": ""`, text, path)
	}
}

func TestPanelsAreDescribedAndLaidOut(t *testing.T) {
	for _, path := range []string{quotaBoard, metricsBoard} {
		taken := map[string]image.Rectangle{}
		for _, p := range loadBoard(t, path) {
			assert.Contains(t, []string{"stat", "table", "timeseries", "state-timeline", "logs"}, p.Type, p.Title)
			assert.NotContains(t, []string{p.Title, p.Description}, "", p.Title)
			assert.Equal(t, p.Type == "table", p.FieldConfig.Defaults.Unit == "", "%s: a unit makes a table read ids as numbers", p.Title)
			assert.NotEmpty(t, p.Targets, p.Title)
			assert.NotContains(t, taken, p.Title)

			g := p.GridPos
			place := image.Rect(g.X, g.Y, g.X+g.W, g.Y+g.H)
			assert.LessOrEqual(t, place.Max.X, 24, p.Title)
			for other, its := range taken {
				assert.False(t, place.Overlaps(its), "%s lies on %s", p.Title, other)
			}
			taken[p.Title] = place
		}
	}
}

func TestAlertsSayHowBadAndWhatToDo(t *testing.T) {
	for _, r := range append(loadRules(t, lokiRules), loadRules(t, prometheusRules)...) {
		assert.Contains(t, []string{"info", "warning", "critical"}, r.Labels["severity"], r.Alert)
		assert.NotEmpty(t, r.Annotations["summary"], r.Alert)
		assert.NotEmpty(t, r.Annotations["description"], r.Alert)
	}
}
