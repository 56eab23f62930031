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
	title, about, unit string
	// empty is shown in place of a missing value.
	empty   string
	size    size
	look    cog.Builder[dashboard.Panel]
	queries []query

	id     uint32
	source source
}

// size is a width, out of 24, and a height.
type size struct{ w, h uint32 }

var (
	tile  = size{4, 4}
	third = size{8, 8}
	half  = size{12, 8}
	wide  = size{24, 8}
	tall  = size{24, 14}
)

type query struct {
	expr, legend string
	instant      bool
}

func instant(expr string) []query { return []query{{expr: expr, instant: true}} }

func overTime(expr, legend string) []query { return []query{{expr: expr, legend: legend}} }

// Build implements cog.Builder.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.look.Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.about, new(p.source.ref())
	built.GridPos = &dashboard.GridPos{W: p.size.w, H: p.size.h}
	if built.FieldConfig == nil {
		built.FieldConfig = dashboard.NewFieldConfigSource()
	}
	built.FieldConfig.Defaults.Unit = &p.unit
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
		return loki.NewDataqueryBuilder().RefId(ref).Datasource(s.ref()).EditorMode(loki.QueryEditorModeCode).
			Expr(q.expr).LegendFormat(q.legend).QueryType(string(kind))
	}
	target := prometheus.NewDataqueryBuilder().RefId(ref).Datasource(s.ref()).EditorMode(prometheus.QueryEditorModeCode).
		Expr(q.expr).LegendFormat(q.legend)
	if q.instant {
		return target.Instant().Format(prometheus.PromQueryFormatTable)
	}
	return target.Range()
}
