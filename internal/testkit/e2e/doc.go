// Package e2e tests and measures tail as the real binary.
package e2e
