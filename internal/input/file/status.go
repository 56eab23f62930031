package file

import (
	"os"
	"syscall"
)

// status is the little of an [os.FileInfo] that is kept, for each of thousands of files.
type status struct {
	identity [2]uint64
	// modified is in Unix nanoseconds.
	size, modified int64
	regular        bool
}

// statusOf takes what a Stat gave, and gives nil with its error.
func statusOf(info os.FileInfo, err error) (*status, error) {
	if err != nil {
		return nil, err
	}
	system := info.Sys().(*syscall.Stat_t)
	device := uint64(system.Dev) //nolint:unconvert // it has another type on macOS
	return &status{[2]uint64{device, system.Ino}, info.Size(), info.ModTime().UnixNano(), info.Mode().IsRegular()}, nil
}
