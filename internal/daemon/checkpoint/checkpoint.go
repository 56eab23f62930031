// Package checkpoint keeps tail's state file: one JSON value, with a format
// version and a checksum, replaced atomically and guarded by a lock.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/state"
)

// Version is the format that this release writes. It reads every earlier one.
const Version = state.Version

// ErrDamaged marks a state file that has to be rebuilt.
var ErrDamaged = errors.New("the state file is damaged")

// File is a locked state file.
type File struct {
	path string
	lock *flock.Flock
}

type envelope struct {
	Version  int             `json:"version"`
	Checksum uint32          `json:"checksum"`
	State    json.RawMessage `json:"state"`
}

// Open creates the folder if need be, and takes its lock.
func Open(folder, name string) (*File, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the state folder; set --state.dir: %w", err)
	}
	lock := flock.New(filepath.Join(folder, "lock"), flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock the state folder; set --state.dir: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%s is locked by another quotalog that is running; give this one its own --state.dir", skip.Printable(folder))
	}
	leftovers, _ := os.ReadDir(folder)
	for _, f := range leftovers {
		if strings.TrimRight(f.Name(), "0123456789") == "."+name { // from a save that was killed
			_ = os.Remove(filepath.Join(folder, f.Name()))
		}
	}
	return &File{filepath.Join(folder, name), lock}, nil
}

// Close releases the lock.
func (f *File) Close() error { return f.lock.Close() }

// Load decodes the saved state into saved, which it leaves alone if there is
// none. After ErrDamaged, saved may be partly filled.
func (f *File) Load(saved any) error {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the state file: %w", err)
	}
	var e envelope
	var compact bytes.Buffer
	// A newer format may give the other members other types, so its version counts first.
	err = json.Unmarshal(data, &e)
	if e.Version > Version {
		return fmt.Errorf("%s has format version %d, and this quotalog reads up to %d; use a newer one, or another --state.dir",
			skip.Printable(f.path), e.Version, Version)
	}
	if err == nil && e.Version >= 1 && json.Compact(&compact, e.State) == nil && crc32.ChecksumIEEE(compact.Bytes()) == e.Checksum {
		if err = json.Unmarshal(e.State, saved); err == nil {
			return nil
		} else if errors.Is(err, state.ErrNewer) {
			return fmt.Errorf("%s: %w; use that one, or another --state.dir", skip.Printable(f.path), err)
		}
	}
	return fmt.Errorf("%s: %w", skip.Printable(f.path), ErrDamaged)
}

// Save replaces the file with saved, which is compact JSON. If it fails, the file is as it was.
func (f *File) Save(saved []byte) error {
	start := fmt.Appendf(nil, `{"version":%d,"checksum":%d,"state":`, Version, crc32.ChecksumIEEE(saved))
	if err := f.replace(start, saved, []byte("}\n")); err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err // its path is the temporary file's
		}
		return fmt.Errorf("cannot save %s: %w", skip.Printable(f.path), err)
	}
	return nil
}

// replace does not use renameio.WriteFile, which would keep an older file's wider permissions.
func (f *File) replace(parts ...[]byte) error {
	next, err := renameio.NewPendingFile(f.path, renameio.WithTempDir(filepath.Dir(f.path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }()
	for _, part := range parts {
		if _, err := next.Write(part); err != nil {
			return err
		}
	}
	return next.CloseAtomicallyReplace()
}
