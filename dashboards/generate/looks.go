package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/logs"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// heartbeat is the shortest step that shows anything new.
const heartbeat = "1m"

// number shows one value: in one colour at 0, and in another above it.
func number(zero, above string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().GraphMode(common.BigValueGraphModeNone).TextMode(common.BigValueTextModeValue).
		Orientation(common.VizOrientationAuto).Decimals(0).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		ColorScheme(colorBy(dashboard.FieldColorModeIdThresholds)).
		Thresholds(thresholds{{0, zero}, {1, above}})
}

// forecast shows an instant, where 0 stands for none.
func forecast() *stat.PanelBuilder {
	return number("green", "orange").Mappings(mappings(meaning{"0", "Not at this pace", "green"}))
}

func lines() *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Interval(heartbeat).MaxDataPoints(720).Min(0).
		ColorScheme(colorBy(dashboard.FieldColorModeIdPaletteClassic)).
		LineInterpolation(common.LineInterpolationStepAfter).ShowPoints(common.VisibilityModeNever).
		Legend(legend()).Tooltip(tooltip())
}

func percents() *timeseries.PanelBuilder { return lines().AxisSoftMax(100) }

// bars draws counts, each of one step.
func bars() *timeseries.PanelBuilder {
	return lines().MaxDataPoints(96).Decimals(0).DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).
		BarAlignment(common.BarAlignmentBefore).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// readings draws values that come only with traffic.
func readings() *timeseries.PanelBuilder {
	return lines().ShowPoints(common.VisibilityModeAlways).PointSize(3).SpanNulls(common.BoolOrFloat64{Bool: new(true)})
}

// timeline draws a band for each series.
func timeline(values ...meaning) *statetimeline.PanelBuilder {
	// With colours by threshold, the panel would show ranges in place of the mapped words.
	return statetimeline.NewPanelBuilder().Interval(heartbeat).MaxDataPoints(1440).
		ColorScheme(colorBy(dashboard.FieldColorModeIdFixed).FixedColor("text")).Mappings(mappings(values...)).
		ShowValue(common.VisibilityModeNever).FillOpacity(80).PerPage(20).Legend(legend()).Tooltip(tooltip())
}

func logLines() *logs.PanelBuilder {
	return logs.NewPanelBuilder().ShowTime(true).EnableLogDetails(true).
		SortOrder(common.LogsSortOrderDescending).DedupStrategy(common.LogsDedupStrategyNone)
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
}

func tooltip() *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone)
}

func colorBy(mode dashboard.FieldColorModeId) *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(mode)
}

type step struct {
	from  float64
	color string
}

// thresholds leaves a missing value, and one below all steps, uncoloured.
type thresholds []step

func (t thresholds) config() dashboard.ThresholdsConfig {
	config := dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: []dashboard.Threshold{{Color: "text"}}}
	for _, s := range t {
		config.Steps = append(config.Steps, dashboard.Threshold{Value: &s.from, Color: s.color})
	}
	return config
}

// Build implements cog.Builder.
func (t thresholds) Build() (dashboard.ThresholdsConfig, error) { return t.config(), nil }

// meaning is how one value is shown.
type meaning struct{ value, text, color string }

// states are the values of codexlb.state, from best to worst.
var states = []meaning{
	{"ok", "ok", "green"}, {"on_credits", "on credits", "blue"}, {"full", "full", "orange"}, {"blocked", "blocked", "red"},
}

func mappings(meanings ...meaning) []dashboard.ValueMapping {
	options := map[string]dashboard.ValueMappingResult{}
	for i, m := range meanings {
		options[m.value] = dashboard.ValueMappingResult{Text: &m.text, Color: &m.color, Index: new(int32(i))}
	}
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}}}
}
