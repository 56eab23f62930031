package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/loki"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
)

// panel holds what all types of panel have. The SDK gives each type a builder
// of its own, so these are set on what that has built.
type panel struct {
	title, about string
	// unit is left out on tables, where it would turn an id of digits into a number.
	unit string
	// empty is shown in place of a missing value.
	empty   string
	size    size
	look    cog.Builder[dashboard.Panel]
	queries []query
	// present makes the panel end now, also on a range such as Today that ends in the future.
	present bool

	id     uint32
	place  dashboard.GridPos
	source source
}

// size is a width, out of 24, and a height.
type size struct{ w, h uint32 }

var (
	tile    = size{5, 3}
	quarter = size{6, 8}
	third   = size{8, 8}
	half    = size{12, 8}
	wide    = size{24, 8}
	tall    = size{24, 12}
	// lead is as high as three tiles, which stand beside it in pairs.
	lead = size{14, 9}
)

// ofThePresent marks panels that show only how things stand.
func ofThePresent(panels ...panel) []panel {
	for i := range panels {
		panels[i].present = true
	}
	return panels
}

type query struct {
	expr, legend string
	instant      bool
	// lines is the most that a log query gives.
	lines int64
}

func instant(exprs ...string) (queries []query) {
	for _, expr := range exprs {
		queries = append(queries, query{expr: expr, instant: true})
	}
	return queries
}

func overTime(expr, legend string) []query { return []query{{expr: expr, legend: legend}} }

// Build implements cog.Builder.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.look.Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.about, new(p.source.ref())
	built.GridPos = &p.place
	if p.present {
		built.TimeFrom, built.HideTimeOverride = new(recent), new(true)
	}
	if built.FieldConfig == nil {
		built.FieldConfig = dashboard.NewFieldConfigSource()
	}
	if p.unit != "" {
		built.FieldConfig.Defaults.Unit = &p.unit
	}
	if p.empty != "" {
		built.FieldConfig.Defaults.NoValue = &p.empty
	}
	for i, q := range p.queries {
		target, err := p.source.target(refID(i), q).Build()
		if err != nil {
			return built, err
		}
		built.Targets = append(built.Targets, target)
	}
	return built, nil
}

func refID(i int) string { return string(rune('A' + i)) }

// source is a type of data source.
type source string

const (
	lokiSource       source = "loki"
	prometheusSource source = "prometheus"
)

func (s source) ref() common.DataSourceRef {
	return common.DataSourceRef{Type: new(string(s)), Uid: new("${datasource}")}
}

func (s source) target(ref string, q query) cog.Builder[variants.Dataquery] {
	if s == lokiSource {
		kind := loki.LokiQueryTypeRange
		if q.instant {
			kind = loki.LokiQueryTypeInstant
		}
		target := loki.NewDataqueryBuilder().RefId(ref).Datasource(s.ref()).EditorMode(loki.QueryEditorModeCode).
			Expr(q.expr).LegendFormat(q.legend).QueryType(string(kind))
		if q.lines != 0 {
			target.MaxLines(q.lines)
		}
		return target
	}
	target := prometheus.NewDataqueryBuilder().RefId(ref).Datasource(s.ref()).EditorMode(prometheus.QueryEditorModeCode).
		Expr(q.expr).LegendFormat(q.legend)
	if q.instant {
		return target.Instant().Format(prometheus.PromQueryFormatTable)
	}
	return target.Range()
}
