package main

import (
	"bytes"
	_ "embed"
	"text/template"

	"github.com/quotalog/quotalog/internal/daemon/metrics"
	"github.com/quotalog/quotalog/stages/field"
)

//go:embed reference.md.tmpl
var referenceTemplate string

func reference() ([]byte, error) {
	page, err := template.New("reference").Funcs(template.FuncMap{
		"label": field.Label, "fields": field.Fields, "metrics": metrics.Instruments,
	}).Parse(referenceTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		MetricOnly                      []field.Field
		Overflow                        string
		MaxIdentifier, MaxWord, MaxName int
	}{metrics.OwnFields, field.Overflow, field.MaxIdentifier, field.MaxWord, field.MaxName})
	return out.Bytes(), err
}
