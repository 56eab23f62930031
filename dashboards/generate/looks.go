package main

import (
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/logs"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// heartbeat is the shortest step that shows anything new.
const heartbeat = "1m"

const (
	// points gives a day a step of 5 minutes, and a week one of an hour.
	points = 220
	// eachMinute is the most points for which Grafana still rounds the step of a week to a minute.
	eachMinute = 6800
)

func lines() *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Interval(heartbeat).MaxDataPoints(points).Min(0).
		ColorScheme(colorBy(dashboard.FieldColorModeIdPaletteClassicByName)).
		LineInterpolation(common.LineInterpolationStepAfter).ShowPoints(common.VisibilityModeNever).
		Legend(legend()).Tooltip(tooltip())
}

func percents() *timeseries.PanelBuilder { return lines().AxisSoftMax(100) }

func counts() *timeseries.PanelBuilder { return lines().Decimals(0) }

// availability draws the series "available" under the series "accounts", and those of some states in their colours.
func availability(states ...string) *timeseries.PanelBuilder {
	fixed := func(color string) dashboard.DynamicConfigValue {
		return dashboard.DynamicConfigValue{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &color}}
	}
	graph := counts().
		OverrideByName("available", []dashboard.DynamicConfigValue{fixed("green"), {Id: "custom.fillOpacity", Value: 25}}).
		OverrideByName("accounts", []dashboard.DynamicConfigValue{fixed("text")})
	for _, l := range accountScale {
		if slices.Contains(states, l.word) {
			graph.OverrideByName(l.word, []dashboard.DynamicConfigValue{fixed(l.color)})
		}
	}
	return graph
}

// bars draws amounts, each of one step.
func bars() *timeseries.PanelBuilder {
	// The current step is stamped in the future. Only a bar of full width reaches back into sight.
	return lines().DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).BarWidthFactor(1).
		BarAlignment(common.BarAlignmentBefore).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// totalled lists the series beside the graph, largest sum first.
func totalled() *common.VizLegendOptionsBuilder {
	return legend().DisplayMode(common.LegendDisplayModeTable).Placement(common.LegendPlacementRight).
		Calcs([]string{"sum"}).SortBy("Total").SortDesc(true)
}

// readings draws values that come only now and then.
func readings() *timeseries.PanelBuilder {
	return lines().ShowPoints(common.VisibilityModeAlways).PointSize(3).SpanNulls(common.BoolOrFloat64{Bool: new(true)})
}

// timeline draws a band for each series, whose values are places in a scale.
func timeline(s scale) *statetimeline.PanelBuilder {
	// With colours by threshold, the panel would show ranges in place of the mapped words.
	return statetimeline.NewPanelBuilder().Interval(heartbeat).MaxDataPoints(points).
		ColorScheme(colorBy(dashboard.FieldColorModeIdFixed).FixedColor("text")).Mappings(mappings(s.byPlace()...)).
		ShowValue(common.VisibilityModeNever).FillOpacity(80).Legend(legend()).Tooltip(tooltip())
}

func accountTimeline() *statetimeline.PanelBuilder { return timeline(accountScale).PerPage(20) }

func poolTimeline() *statetimeline.PanelBuilder {
	return timeline(poolScale).ShowValue(common.VisibilityModeAuto).Legend(legend().ShowLegend(false))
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

func mappings(meanings ...meaning) []dashboard.ValueMapping {
	options := map[string]dashboard.ValueMappingResult{}
	for i, m := range meanings {
		options[m.value] = dashboard.ValueMappingResult{Text: &m.text, Color: &m.color, Index: new(int32(i))}
	}
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}}}
}
