// Command generate writes the dashboards, the alert rules and the reference.
// Run it from the repository's root, with `just dashboards`.
package main

import (
	"log"
	"os"
)

// outputs gives the maker of each file, by its path from the root.
var outputs = map[string]func() ([]byte, error){
	"dashboards/quota.json":             quotaBoard().json,
	"dashboards/metrics.json":           metricsBoard().json,
	"dashboards/alerts/loki.yaml":       func() ([]byte, error) { return ruleFile(func(a alert) condition { return a.loki }) },
	"dashboards/alerts/prometheus.yaml": func() ([]byte, error) { return ruleFile(func(a alert) condition { return a.prometheus }) },
	"docs/reference.md":                 reference,
}

func main() {
	for path, generate := range outputs {
		content, err := generate()
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}
