package main

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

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
	// folded keeps the row closed, and its queries unrun, until it is opened.
	folded bool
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
	var page grid
	for _, r := range b.rows {
		id++
		heading := dashboard.NewRowBuilder(r.title).Id(id).GridPos(page.place(size{gridWidth, 1}))
		for i := range r.panels {
			id++
			p := &r.panels[i]
			p.id, p.source, p.place = id, b.source, page.place(p.size)
			if r.folded {
				heading.WithPanel(p)
			}
		}
		d.WithRow(heading)
		if !r.folded {
			for _, p := range r.panels {
				d.WithPanel(p)
			}
		}
	}
	built, err := d.Build()
	if err != nil {
		return nil, err
	}
	built.Links[0].Placement = nil // the SDK's default hides the link in a menu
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

const gridWidth = 24

// grid holds how far down each column of the page is filled.
type grid [gridWidth]uint32

// place puts a panel as high as it fits, and there as far left.
func (g *grid) place(s size) dashboard.GridPos {
	best := dashboard.GridPos{W: s.w, H: s.h, Y: math.MaxUint32}
	for x := range gridWidth - s.w + 1 {
		if y := slices.Max(g[x : x+s.w]); y < best.Y {
			best.X, best.Y = x, y
		}
	}
	for x := range s.w {
		g[best.X+x] = best.Y + s.h
	}
	return best
}
