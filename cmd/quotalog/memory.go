package main

import (
	"os"
	"runtime/debug"
)

// How far the heap may grow between two collections, in percent. Go's own 100
// suits an archive. The others keep a run under 64 MB, and as fast as it can be there.
const (
	// frugal is for a run that holds batches for Loki or has two readers.
	frugal = 50
	// hurried is for a question to a store, which keeps little and allocates much.
	hurried = 200
)

func letHeapGrow(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
