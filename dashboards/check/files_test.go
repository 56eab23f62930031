// Package check_test checks the shipped dashboards, rules and docs as they lie
// in the repository, and runs their queries on real servers.
package check_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

const root = "../.."

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return content
}

// write makes a file with its folders, and gives its path.
func write(t *testing.T, content []byte, parts ...string) string {
	t.Helper()
	path := filepath.Join(parts...)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

const (
	quotaBoard      = "dashboards/quota.json"
	metricsBoard    = "dashboards/metrics.json"
	lokiRules       = "dashboards/alerts/loki.yaml"
	prometheusRules = "dashboards/alerts/prometheus.yaml"
)

type panel struct {
	Type, Title, Description string
	MaxDataPoints            int
	// Panels is what a folded row holds.
	Panels          board
	GridPos         struct{ X, Y, W, H int }
	FieldConfig     struct{ Defaults defaults }
	Targets         []target
	Transformations []struct {
		Options struct{ RenameByName map[string]string }
	}
}

type defaults struct {
	Unit     string
	Mappings json.RawMessage
}

// word gives what the panel shows for a number.
func (p panel) word(n float64) string {
	return gjson.GetBytes(p.FieldConfig.Defaults.Mappings, fmt.Sprintf("0.options.%v.text", n)).Str
}

type target struct {
	RefID, Expr, LegendFormat, QueryType string
	Instant                              bool
}

func (t target) instant() bool { return t.Instant || t.QueryType == "instant" }

// columns gives a table's headings, by the field that each shows.
func (p panel) columns() map[string]string {
	if len(p.Transformations) == 0 {
		return nil
	}
	return p.Transformations[len(p.Transformations)-1].Options.RenameByName
}

type board []panel

func loadBoard(t *testing.T, path string) board {
	t.Helper()
	var file struct{ Panels board }
	require.NoError(t, json.Unmarshal(read(t, path), &file))
	all := file.Panels
	for _, row := range file.Panels {
		all = append(all, row.Panels...)
	}
	return slices.DeleteFunc(all, func(p panel) bool { return p.Type == "row" })
}

func (b board) panel(t *testing.T, title string) panel {
	t.Helper()
	i := slices.IndexFunc(b, func(p panel) bool { return p.Title == title })
	require.NotEqual(t, -1, i, "no panel is called %q", title)
	return b[i]
}

func (b board) queries() (all []string) {
	for _, p := range b {
		for _, target := range p.Targets {
			all = append(all, target.Expr)
		}
	}
	return all
}

type rule struct {
	Alert, Expr         string
	Labels, Annotations map[string]string
}

func loadRules(t *testing.T, path string) []rule {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal(read(t, path), &file))
	require.Len(t, file.Groups, 1)
	return file.Groups[0].Rules
}

var (
	logqlBlock = regexp.MustCompile("(?s)```logql\n(.*?)\n```")
	logcliCall = regexp.MustCompile(`logcli query [^'\n]*'([^']+)'`)
)

// documentedQueries gives each logql block in the docs, and each query that they pass to logcli.
func documentedQueries(t *testing.T) (queries []string) {
	t.Helper()
	for _, pattern := range []string{"README.md", "docs/*.md"} {
		pages, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			for _, match := range slices.Concat(logqlBlock.FindAllSubmatch(text, -1), logcliCall.FindAllSubmatch(text, -1)) {
				queries = append(queries, string(match[1]))
			}
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

// recipe gives the first query under a heading of the cookbook.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	match := regexp.MustCompile("(?s)# " + regexp.QuoteMeta(heading) + "\n.*?" + logqlBlock.String()).FindSubmatch(read(t, "docs/cookbook.md"))
	require.NotNil(t, match, "the cookbook has no %q", heading)
	return string(match[1])
}
