package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// silent stands for a missing answer, which must never look calm.
const silent = "No heartbeat"

// never is the value of a wait that has no known end.
const never = "-1"

// figure shows one value, or in red that there is none.
func figure(colors thresholds, meanings ...meaning) *stat.PanelBuilder {
	missing := dashboard.ValueMapping{SpecialValueMap: &dashboard.SpecialValueMap{
		Type: dashboard.MappingTypeSpecialValue,
		Options: dashboard.DashboardSpecialValueMapOptions{
			Match: dashboard.SpecialValueMatchNull, Result: dashboard.ValueMappingResult{Text: new(silent), Color: new("red")},
		},
	}}
	return stat.NewPanelBuilder().GraphMode(common.BigValueGraphModeNone).TextMode(common.BigValueTextModeValue).
		Orientation(common.VizOrientationVertical).Decimals(0).ReduceOptions(lastValue()).
		Text(common.NewVizTextDisplayOptionsBuilder().TitleSize(14).ValueSize(24)).JustifyMode(common.BigValueJustifyModeCenter).
		ColorScheme(colorBy(dashboard.FieldColorModeIdThresholds)).Thresholds(colors).Mappings(append(mappings(meanings...), missing))
}

func lastValue() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

// trouble is a count that should be 0.
func trouble(color string) *stat.PanelBuilder { return figure(thresholds{{0, "green"}, {1, color}}) }

// overview holds the queries of the tiles that both dashboards start with.
type overview struct {
	// alive is 0 while quotalog reports, and else missing.
	alive string
	// state is a place in poolScale.
	state               string
	available, accounts string
	// returns and runsDry are in seconds from now. The first is titled, and has a series for each account.
	returns, runsDry string
}

func (o overview) tiles() []panel {
	orNever := "(" + o.alive + " + " + never + ")"
	empty := fmt.Sprintf("0 * (%s == %d)", o.state, len(poolScale)-1) // an empty pool has no forecast
	return []panel{
		{
			title: "Pool", about: "Low means that a third of the accounts or less is available, and running dry that none is forecast to be within 6 hours.",
			unit: units.NoUnit, size: tile, look: figure(nil, poolScale.byPlace()...), queries: instant(o.state),
		},
		{
			title: "Available", about: "The accounts that can take a request, of all in the pool. Each seat counts. One that is blocked, full, benched or paused cannot.",
			unit: units.NoUnit, size: tile, queries: instant(o.available+"\nor "+o.alive, o.accounts+"\nor "+o.alive),
			look: figure(thresholds{{0, "red"}, {1, "green"}}).OverrideByQuery(refID(1), []dashboard.DynamicConfigValue{
				{Id: "unit", Value: "prefix:of "}, {Id: "thresholds", Value: thresholds{}.config()},
			}),
		},
		{
			title: "Next back", about: "The account that returns first, and how long that takes. One that is paused or needs a login does not return by itself.",
			unit: units.DurationSeconds, size: tile,
			look: figure(nil, meaning{never, "is due back", "text"}).Decimals(1).
				TextMode(common.BigValueTextModeValueAndName).WideLayout(false).ReduceOptions(lastValue().Values(true)).
				Text(common.NewVizTextDisplayOptionsBuilder().TitleSize(14).ValueSize(20)).
				OverrideByName("account", []dashboard.DynamicConfigValue{{Id: "unit", Value: units.String}}), // or an id of digits is a duration
			queries: instant("bottomk(1, min by (account) (" + o.returns + "))\nor on () " + labelled(orNever, "account", "Nobody")),
		},
		{
			title: "Pool runs dry in", about: "How long until no account is forecast to be free, counting resets.",
			unit: units.DurationSeconds, size: tile, queries: instant(empty + "\nor " + o.runsDry + "\nor " + orNever),
			look: figure(thresholds{{0, "orange"}}, meaning{never, "Not forecast", "green"}, meaning{"0", "It is dry", "red"}).Decimals(1).
				Text(common.NewVizTextDisplayOptionsBuilder().ValueSize(20)),
		},
	}
}
