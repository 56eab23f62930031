package main

import (
	"bytes"
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// board is a dashboard on one data source.
type board struct {
	uid, title, about string
	source            source
	variables         []cog.Builder[dashboard.VariableModel]
	rows              []row
}

type row struct {
	title  string
	panels []panel
}

func (b board) json() ([]byte, error) {
	tags := []string{"quotalog"}
	//nolint:staticcheck // The classic format is the one that every Grafana imports.
	d := dashboard.NewDashboardBuilder(b.title).Uid(b.uid).Description(b.about).Tags(tags).
		Time("now-24h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("quotalog").Type(dashboard.DashboardLinkTypeDashboards).Tags(tags).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type(string(b.source)))
	for _, v := range b.variables {
		d.WithVariable(v)
	}
	var id uint32
	for _, r := range b.rows {
		id++
		d.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			p.id, p.source = id, b.source
			d.WithPanel(p)
		}
	}
	built, err := d.Build()
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(built, "", "  ")
	// Comparisons in queries should be readable in a diff.
	for _, sign := range [][2]string{{`\u003c`, "<"}, {`\u003e`, ">"}} {
		text = bytes.ReplaceAll(text, []byte(sign[0]), []byte(sign[1]))
	}
	return append(text, '\n'), err
}

// chosen gives a variable's first value.
func chosen(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}
