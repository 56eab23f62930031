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

// ballast is never touched, so it takes no memory. It only counts as heap.
var ballast []byte

// collectLater is for a run that keeps a few MB while it makes hundreds in Turns. It lets the
// heap grow by 8 MB more between two collections, and so saves most of them.
func collectLater() {
	if ballast == nil {
		ballast = make([]byte, 16<<20)
	}
	collectSooner()
}
