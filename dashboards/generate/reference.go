package main

import (
	"bytes"
	_ "embed"
	"text/template"

	"github.com/quotalog/quotalog/internal/attr"
)

//go:embed reference.md.tmpl
var referenceTemplate string

func reference() ([]byte, error) {
	page, err := template.New("reference").Funcs(template.FuncMap{
		"label": attr.Label, "fields": attr.Fields, "metrics": attr.Metrics,
	}).Parse(referenceTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		MetricOnly                      []attr.Field
		Overflow                        string
		MaxIdentifier, MaxWord, MaxName int
	}{attr.MetricOnlyFields, attr.Overflow, attr.MaxIdentifier, attr.MaxWord, attr.MaxName})
	return out.Bytes(), err
}
