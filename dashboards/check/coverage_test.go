package check_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/internal/daemon/metrics"
	"github.com/quotalog/quotalog/stages/field"
)

var (
	ourName       = regexp.MustCompile(`\b(codexlb[_.]|quotalog_)[\w.]*\w`)
	eventSelector = regexp.MustCompile(`codexlb_event=~?"([^"]+)"`)
)

func events(queries []string) (named []string) {
	for _, match := range eventSelector.FindAllStringSubmatch(strings.Join(queries, "\n"), -1) {
		named = append(named, strings.Split(match[1], "|")...)
	}
	slices.Sort(named)
	return slices.Compact(named)
}

func TestEveryKindOfEntryHasAPanel(t *testing.T) {
	assert.ElementsMatch(t, field.Events, events(loadBoard(t, quotaBoard).queries()))
}

func TestEveryWindowHasAPanel(t *testing.T) {
	named := ourName.FindAllString(strings.Join(loadBoard(t, quotaBoard).queries(), "\n"), -1)
	for _, keys := range field.Windows {
		assert.Contains(t, named, field.Label(keys.UsedPercent))
	}
}

func TestEveryMetricHasAPanelOrAnAlert(t *testing.T) {
	named := ourName.FindAllString(strings.Join(append(loadBoard(t, metricsBoard).queries(), string(read(t, prometheusRules))), "\n"), -1)
	for _, m := range metrics.Instruments() {
		assert.True(t, slices.Contains(named, m.PrometheusName()), "%s has no panel", m.Name)
	}
}

// assertKnown checks the names in some files, which covers legends, columns and summaries too.
func assertKnown(t *testing.T, known []string, texts ...string) {
	t.Helper()
	for _, name := range ourName.FindAllString(strings.ReplaceAll(strings.Join(texts, "\n"), `\n`, "\n"), -1) {
		assert.True(t, slices.Contains(known, name), "the schema has no %s", name)
	}
}

func TestLogQLNamesOnlyWhatEntriesHave(t *testing.T) {
	var known []string
	for _, f := range field.Fields() {
		known = append(known, f.Key, field.Label(f.Key))
	}
	texts := append(documentedQueries(t), string(read(t, quotaBoard)), string(read(t, lokiRules)))
	assertKnown(t, known, texts...)
	assert.Subset(t, field.Events, events(texts))
}

func TestPromQLNamesOnlyWhatMetricsHave(t *testing.T) {
	var known []string
	for _, m := range metrics.Instruments() {
		known = append(known, m.PrometheusName())
		for _, key := range m.Keys {
			known = append(known, field.Label(key))
		}
	}
	assertKnown(t, known, string(read(t, metricsBoard)), string(read(t, prometheusRules)))
}
