//go:build !linux

package scan

import "io"

func enlarge(io.Reader) {}
