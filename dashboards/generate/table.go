package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// column shows a label, or the value of a query. With no title, its query only brings labels.
type column struct {
	title, label, expr, unit string
	meanings                 []meaning
	// order sorts the table by this column.
	order order
}

type order int

const (
	ascending order = iota + 1
	descending
)

// organize is the options of Grafana's transformation of that name.
type organize struct {
	Include map[string]bool   `json:"includeByName"`
	Exclude map[string]bool   `json:"excludeByName"`
	Index   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

// reduce is the options of Grafana's transformation of that name.
type reduce struct {
	Mode     string   `json:"mode"`
	Reducers []string `json:"reducers"`
}

// withColumns makes p a table, which joins the columns' instant queries on the labels that they share.
func (p panel) withColumns(columns ...column) panel {
	for i, c := range columns {
		if c.expr != "" {
			columns[i].label = "Value #" + refID(len(p.queries))
			p.queries = append(p.queries, instant(c.expr)...)
		}
	}
	p.unit = units.NoUnit
	p.look = arrange(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}, columns)
	return p
}

// totals is a table with the sum of each series' points, largest first.
func totals(series, sum, unit string) *table.PanelBuilder {
	return arrange(dashboard.DataTransformerConfig{Id: "reduce", Options: reduce{"seriesToRows", []string{"sum"}}}, []column{
		{title: series, label: "Field"},
		{title: sum, label: "Total", unit: unit, order: descending},
	})
}

func arrange(first dashboard.DataTransformerConfig, columns []column) *table.PanelBuilder {
	t := table.NewPanelBuilder().CellHeight(common.TableCellHeightSm).MinWidth(80).Thresholds(thresholds{}).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{}))
	// The panel's own text for no value is about an empty table, not an empty cell.
	t.OverrideByRegexp("/.*/", []dashboard.DynamicConfigValue{{Id: "noValue", Value: "-"}})
	o := organize{map[string]bool{}, map[string]bool{}, map[string]int{}, map[string]string{}}
	for i, c := range columns {
		if c.title == "" {
			o.Exclude[c.label] = true
			continue
		}
		o.Include[c.label], o.Index[c.label], o.Rename[c.label] = true, i, c.title
		if properties := c.properties(); properties != nil {
			t.OverrideByName(c.title, properties)
		}
		if c.order != 0 {
			t.SortBy([]cog.Builder[common.TableSortByFieldState]{
				common.NewTableSortByFieldStateBuilder().DisplayName(c.title).Desc(c.order == descending),
			})
		}
	}
	return t.WithTransformation(first).WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: o})
}

func (c column) properties() (list []dashboard.DynamicConfigValue) {
	set := func(id string, value any) { list = append(list, dashboard.DynamicConfigValue{Id: id, Value: value}) }
	colored := common.NewTableColorTextCellOptions()
	if c.unit != "" {
		set("unit", c.unit)
	}
	switch {
	case c.meanings != nil:
		set("mappings", mappings(c.meanings...))
		set("custom.cellOptions", colored)
	case c.unit == units.Percent:
		set("thresholds", thresholds{{80, "orange"}, {100, "red"}}.config())
		set("custom.cellOptions", colored)
	case c.unit == units.DurationSeconds:
		set("decimals", 1) // two units, as in "4 days, 15 hours"
	}
	return list
}
