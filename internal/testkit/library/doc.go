// Package library tests the public packages from a module of its own, which is in testdata.
package library
