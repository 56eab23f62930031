package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// column shows a label, or the value of a query of its own. One with no title
// is hidden. A label that no row has gives no column.
type column struct {
	title, label, expr string
	// template makes the label from a Loki entry.
	template string
	format
	// order sorts the table by this column.
	order order
}

type order int

const (
	ascending order = iota + 1
	descending
)

// format is how a column's cells look.
type format struct {
	unit string
	// width holds the longest usual text, in pixels.
	width    int
	mappings []dashboard.ValueMapping
	gauge    bool
	wraps    bool
}

const narrow = 115

var (
	asWord     = format{width: 85}
	asText     = format{width: 130}
	asName     = format{width: 100, wraps: true}
	asModel    = format{width: 165}
	asID       = format{width: 330}
	asCount    = format{unit: units.Short, width: 100}
	asTokens   = format{unit: units.Short, width: 125}
	asDollars  = format{unit: units.Dollars, width: 95}
	asPercent  = format{unit: units.Percent, width: 85}
	asGauge    = format{unit: units.Percent, width: 120, gauge: true}
	asDuration = format{unit: units.DurationSeconds, width: 185}
	asAge      = format{unit: units.DateTimeFromNow, width: 145, mappings: mappings(meaning{"0", "never", "text"})}
	// An empty label becomes the number 0.
	asDate  = format{unit: "time:MMM D, HH:mm", width: 115, mappings: mappings(meaning{"0", "-", "text"})}
	asState = format{width: 110, mappings: mappings(accountScale.byPlace()...)}
)

var (
	accountColumn = column{title: "Account", label: "account", format: asName}
	limitColumn   = column{title: "Limit", label: "limit", format: asModel}
	seatColumn    = column{title: "Seat", label: "codexlb_seat", format: format{width: 95}}
	planColumn    = column{title: "Plan", label: "codexlb_plan_type", format: asWord}
	idColumn      = column{title: "Account id", label: "codexlb_account_id", format: asID}
)

// The options of Grafana's transformations of these names.
type (
	organize struct {
		Include map[string]bool   `json:"includeByName"`
		Index   map[string]int    `json:"indexByName"`
		Rename  map[string]string `json:"renameByName"`
	}
	reduce struct {
		Mode     string   `json:"mode"`
		Reducers []string `json:"reducers"`
	}
	sortBy struct {
		Sort []sortKey `json:"sort"`
	}
	sortKey struct {
		Field string `json:"field"`
		Desc  bool   `json:"desc"`
	}
	convertFieldType struct {
		Conversions []conversion `json:"conversions"`
	}
	conversion struct {
		Field string `json:"targetField"`
		Type  string `json:"destinationType"`
	}
)

// withColumns makes p a table, which joins instant queries on the labels that they share.
func (p panel) withColumns(columns ...column) panel {
	for i, c := range columns {
		if c.expr != "" {
			columns[i].label = "Value #" + refID(len(p.queries))
			p.queries = append(p.queries, instant(c.expr)...)
		}
	}
	p.look = arrange(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}, columns)
	return p
}

// totals is a table with the sum of each series' points, largest first.
func totals(series, sum string, f format) *table.PanelBuilder {
	return arrange(dashboard.DataTransformerConfig{Id: "reduce", Options: reduce{"seriesToRows", []string{"sum"}}}, []column{
		{title: series, label: "Field", format: asName},
		{title: sum, label: "Total", format: f, order: descending},
	})
}

func arrange(first dashboard.DataTransformerConfig, columns []column) *table.PanelBuilder {
	t := table.NewPanelBuilder().CellHeight(common.TableCellHeightSm).Thresholds(thresholds{}).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{})).WithTransformation(first)
	then := func(id string, options any) {
		t.WithTransformation(dashboard.DataTransformerConfig{Id: id, Options: options})
	}
	// The panel's own text for no value is about an empty table, not an empty cell.
	t.OverrideByRegexp("/.*/", []dashboard.DynamicConfigValue{{Id: "noValue", Value: "-"}})
	o := organize{map[string]bool{}, map[string]int{}, map[string]string{}}
	var dates []conversion
	for i, c := range columns {
		if c.order != 0 {
			then("sortBy", sortBy{[]sortKey{{c.label, c.order == descending}}})
		}
		if c.title == "" {
			continue
		}
		o.Include[c.label], o.Index[c.label], o.Rename[c.label] = true, i, c.title
		t.OverrideByName(c.title, c.properties())
		// A date unit reads text as a date, and every other unit as a number.
		if c.template != "" && (c.unit == asDate.unit || c.unit == asAge.unit) {
			dates = append(dates, conversion{c.label, "number"})
		}
	}
	if dates != nil {
		then("convertFieldType", convertFieldType{dates})
	}
	then("organize", o)
	return t
}

func (f format) properties() (list []dashboard.DynamicConfigValue) {
	set := func(id string, value any) { list = append(list, dashboard.DynamicConfigValue{Id: id, Value: value}) }
	// Columns with no width share the rest equally, so a wide one among them would push the last out of sight.
	if f.width > narrow {
		set("custom.width", f.width)
	} else {
		set("custom.minWidth", f.width)
	}
	set("custom.align", common.FieldTextAlignmentLeft)
	if f.unit != "" {
		set("unit", f.unit)
	}
	switch {
	case f.mappings != nil:
		set("mappings", f.mappings)
		set("custom.cellOptions", common.NewTableColorTextCellOptions())
	case f.wraps:
		set("custom.wrapText", true)
	case f.gauge:
		gauge := common.NewTableBarGaugeCellOptions()
		gauge.Mode, gauge.ValueDisplayMode = new(common.BarGaugeDisplayModeBasic), new(common.BarGaugeValueModeText)
		set("custom.cellOptions", gauge)
		set("min", 0)
		set("max", 100)
		set("thresholds", thresholds{{0, "green"}, {80, "orange"}, {100, "red"}}.config())
	case f.unit == units.DurationSeconds:
		set("decimals", 1) // two units, as in "4 days, 15 hours"
	case f.unit == units.Dollars:
		set("decimals", 0)
	}
	return list
}
