package store

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// A file has a rollback journal in place of a WAL while codex-lb first sets it up, and after
// it was restored from a backup. Any read lock on such a file makes a writer wait.

var errKeepsChanging = errors.New("it is not in WAL mode and keeps changing, as while codex-lb sets it up; try again in a moment")

// viewUnlocked reads a file that has no WAL with no lock, and again if it was written meanwhile.
// It is not done if the file needs locks after all.
func (s *sqlite) viewUnlocked(ctx context.Context, read func(queries) error) (done bool, err error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		version := fileVersion(s.path)
		rollback, writing := inspect(s.path)
		if !rollback {
			return false, nil
		}
		if version != "" && !writing {
			s.show(version)
			err := s.read(s.path, read)
			unchanged := fileVersion(s.path) == version
			if err != nil || !unchanged {
				s.close()
			}
			if unchanged {
				return true, err
			}
		}
		if ctx.Err() != nil {
			return true, ctx.Err()
		}
		if time.Now().After(deadline) {
			return true, errKeepsChanging
		}
	}
}

// inspect reports whether a file can be opened and is not in WAL mode, and if so,
// whether a writer holds the lock under which it changes the file.
func inspect(path string) (rollback, writing bool) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false, false
	}
	defer func() { _ = f.Close() }()
	// From https://sqlite.org/fileformat.html.
	const readVersionOffset, walVersion = 19, 2
	var version [1]byte
	if _, _ = f.ReadAt(version[:], readVersionOffset); version[0] == walVersion {
		return false, false
	}
	lock := syscall.Flock_t{Type: syscall.F_RDLCK, Start: sharedFirst, Len: sharedSize}
	return true, syscall.FcntlFlock(f.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}
