package check_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// view stands in for Grafana: a dashboard with its time range and variables.
type view struct {
	server
	board board
	end   time.Time
	span  time.Duration
	// account and family are as the regex format gives them.
	account, family string
}

func quotaView(t *testing.T, s server, end time.Time, span time.Duration) view {
	t.Helper()
	return view{s, loadBoard(t, quotaBoard), end, span, "", "codex"}
}

// step rounds a panel's interval to the nearest of Grafana's, from a minute up.
func (v view) step(p panel) time.Duration {
	exact := v.span / time.Duration(max(p.MaxDataPoints, 1))
	return time.Minute * slices.MinFunc([]time.Duration{1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 360}, func(a, b time.Duration) int {
		return int((a*time.Minute - exact).Abs() - (b*time.Minute - exact).Abs())
	})
}

func (v view) try(t *testing.T, p panel, q target) ([]series, error) {
	t.Helper()
	step, from := v.step(p), v.end.Add(-v.span)
	query := strings.NewReplacer(
		"${account:regex}", v.account, "${family:regex}", v.family,
		"${__from}", fmt.Sprint(from.UnixMilli()), "${__from:date:seconds}", fmt.Sprint(from.Unix()),
		"${__to}", fmt.Sprint(v.end.UnixMilli()), "${__to:date:seconds}", fmt.Sprint(v.end.Unix()),
		"$__auto", fmt.Sprintf("%.0fm", step.Minutes()),
		"$__interval_ms", fmt.Sprint(step.Milliseconds()), "$__rate_interval", "4m",
	).Replace(q.Expr)
	require.NotRegexp(t, `\$\D`, query, "a variable that Grafana does not have")
	if q.instant() {
		step = 0
	}
	return v.ask(t, query, v.end, v.span, step)
}

// answers gives a panel's series, for each of its queries.
func (v view) answers(t *testing.T, title string) (all [][]series) {
	t.Helper()
	p := v.board.panel(t, title)
	for _, q := range p.Targets {
		answer, err := v.try(t, p, q)
		require.NoError(t, err, "%s, query %s", title, q.RefID)
		all = append(all, answer)
	}
	return all
}

func (v view) series(t *testing.T, title string) []series {
	t.Helper()
	return v.answers(t, title)[0]
}

func (v view) stat(t *testing.T, title string) float64 {
	t.Helper()
	answer := v.series(t, title)
	require.Len(t, answer, 1, title)
	return answer[0].Values[0].Number
}

// word gives what a tile shows for a place in a scale.
func (v view) word(t *testing.T, title string) string {
	t.Helper()
	return v.board.panel(t, title).word(v.stat(t, title))
}

// row has a string for a label and a float64 for a value, by heading.
type row map[string]any

// table joins a panel's answers as the merge transformation does: a series
// joins the rows that it contradicts in no label.
func (v view) table(t *testing.T, title string) (rows []row) {
	t.Helper()
	p := v.board.panel(t, title)
	for i, answer := range v.answers(t, title) {
		for _, s := range answer {
			next := row{"Value #" + p.Targets[i].RefID: s.Values[0].Number}
			for _, other := range answer {
				for label := range other.Metric {
					next[label] = s.Metric[label]
				}
			}
			if at := slices.IndexFunc(rows, next.agreesWith); at >= 0 {
				maps.Copy(rows[at], next)
			} else {
				rows = append(rows, next)
			}
		}
	}
	for i, fields := range rows {
		rows[i] = row{}
		for field, heading := range p.columns() {
			if value, ok := fields[field]; ok && value != "" {
				rows[i][heading] = value
			}
		}
	}
	return rows
}

// number reads a cell that came as a label.
func (r row) number(t *testing.T, heading string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(fmt.Sprint(r[heading]), 64)
	require.NoError(t, err, heading)
	return n
}

func (r row) agreesWith(other row) bool {
	for field, value := range r {
		if theirs, ok := other[field]; ok && theirs != value {
			return false
		}
	}
	return true
}

// cells gives some columns of each row as a line of text.
func cells(rows []row, headings ...string) (lines []string) {
	for _, r := range rows {
		var line []string
		for _, heading := range headings {
			if value, ok := r[heading]; ok {
				line = append(line, fmt.Sprint(value))
			} else {
				line = append(line, "-")
			}
		}
		lines = append(lines, strings.Join(line, " "))
	}
	return lines
}

var legendLabel = regexp.MustCompile(`\{\{(\w+)\}\}`)

// assertAllShown checks that every query has an answer in one of some views of a
// dashboard, and that the answers hold each label that its legend and its table name.
func assertAllShown(t *testing.T, views []view, butFor ...string) {
	t.Helper()
	for _, p := range views[0].board {
		fields := map[string]bool{"Field": true, "Total": true} // from the reduce transformation
		for _, v := range views {
			for i, answer := range v.answers(t, p.Title) {
				for _, s := range answer {
					fields["Value #"+p.Targets[i].RefID] = true
					for label := range s.Metric {
						fields[label] = true
					}
				}
			}
		}
		// Only a family other than codex has a limit, and only an account with no alias a seat, in its title.
		fields["limit"], fields["seat"] = true, true
		wanted := slices.Collect(maps.Keys(p.columns()))
		for _, q := range p.Targets {
			wanted = append(wanted, "Value #"+q.RefID)
			for _, match := range legendLabel.FindAllStringSubmatch(q.LegendFormat, -1) {
				wanted = append(wanted, match[1])
			}
		}
		missing := slices.DeleteFunc(wanted, func(field string) bool {
			return fields[field] || slices.Contains(butFor, p.Title) || slices.Contains(butFor, field)
		})
		assert.Empty(t, missing, "%s never shows these", p.Title)
	}
}
