package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// file is a path that a root stands for.
type file struct {
	path string
	root *root
	// name is its absolute path before any rotation, and key that of its mark.
	name, key string
	// hour is the hour that it is named after, or zero.
	hour time.Time
	// inFolder marks a file that the user did not name.
	inFolder bool
	// read is the file's state when it was last read.
	read *status
	// handle stays open on a busy file, so that its last lines can be read
	// after it has been moved away or deleted.
	handle *os.File
}

func hourOf(path string) time.Time {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	const layout = "2006-01-02T15"
	if len(stem) != len(layout) {
		return time.Time{}
	}
	hour, _ := time.Parse(layout, stem)
	return hour
}

// endsBefore reports whether a file of this hour has only records older than t.
func endsBefore(hour, t time.Time) bool { return !hour.IsZero() && hour.Add(time.Hour).Before(t) }

// earliest gives a time that no record precedes, or zero. A record can be
// stamped just before the hour of its file.
func (f *file) earliest() time.Time {
	if f.hour.IsZero() {
		return time.Time{}
	}
	return f.hour.Add(-time.Minute)
}

func (f *file) release() {
	if f.handle != nil {
		_ = f.handle.Close()
		f.handle = nil
	}
}

// unchanged reports whether the file is as it was when this run, or the one that left m, last read it.
func (f *file) unchanged(now *status, m *mark) bool {
	if f.read == nil && m != nil && m.Size == now.size && m.Modified == now.modified {
		f.read = now
	}
	return f.read != nil && f.read.identity == now.identity &&
		(!now.regular || f.read.size == now.size && f.read.modified == now.modified)
}

// abandoned reports whether the path no longer leads to the open handle.
func (f *file) abandoned(atPath *status) bool {
	if f.handle == nil {
		return false
	}
	held, err := statusOf(f.handle.Stat())
	return err != nil || atPath == nil || held.identity != atPath.identity
}

// errReplaced marks a file that went away between being listed and being read.
var errReplaced = errors.New("the file was replaced")

// openSame opens a path if it still leads to the same file.
func openSame(path string, want *status) (*os.File, error) {
	handle, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errReplaced
	} else if err != nil {
		return nil, err
	}
	if info, err := statusOf(handle.Stat()); err != nil || info.identity != want.identity {
		_ = handle.Close()
		return nil, errReplaced
	}
	return handle, nil
}
