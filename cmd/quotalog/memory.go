package main

import (
	"os"
	"runtime/debug"
)

// collectSooner keeps a run that holds batches for Loki, or has two readers,
// under 64 MB. Go's default lets the heap double between two collections.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
