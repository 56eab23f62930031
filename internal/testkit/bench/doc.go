// Package bench holds the benchmarks behind docs/performance.md. They run the
// real binary, and compare it with inflating the same input in the same run.
package bench
