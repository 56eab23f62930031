package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/quotalog/quotalog/pipeline/skip"
)

const (
	fileName     = "store.db"
	containerDir = "/var/lib/codex-lb"
)

// ErrNotFound marks a store that is not where codex-lb would keep it.
var ErrNotFound = errors.New("found no codex-lb database")

// Location says where a store is. Printing it never shows a password.
type Location struct {
	// Dir is codex-lb's data folder, if the store was found in one or named by one.
	Dir string
	// path is a SQLite file's, and absolute. Without one, server is set.
	path   string
	server *server
	name   string
	// spare, if not nil, holds a connection that is not in use.
	spare chan database
}

// String names the store. It stays the same when the user or the password changes.
func (l Location) String() string { return skip.Printable(l.name) }

// GoString keeps the password out of %#v.
func (l Location) GoString() string { return l.String() }

// Reusing gives a location whose checks leave their connection to the next check or run, since
// each login to Postgres takes 10 ms. A run has to follow at once, and closes it.
func Reusing(l Location) Location {
	if l.spare == nil {
		l.spare = make(chan database, 1)
	}
	return l
}

// Path gives the SQLite file, or "" for Postgres.
func (l Location) Path() string { return l.path }

// Find looks where codex-lb would, given this process's environment. If the file is
// not there, the error is an [ErrNotFound], and the location is where it would be.
func Find() (Location, error) {
	dir, why := dataDir(inContainer())
	loc := fileAt(filepath.Join(dir, fileName))
	if url := strings.TrimSpace(os.Getenv("CODEX_LB_DATABASE_URL")); url != "" {
		var ok bool
		if loc, ok = parseURL(url); !ok {
			return Location{Dir: dir}, errors.New("CODEX_LB_DATABASE_URL is no URL of a SQLite file or a Postgres database, " +
				"such as sqlite+aiosqlite:////var/lib/codex-lb/store.db or postgresql+asyncpg://USER@HOST/codex_lb")
		}
		why = "from CODEX_LB_DATABASE_URL"
	}
	loc.Dir = dir
	if loc.server == nil && !exists(loc.path) {
		return loc, fmt.Errorf("%w at %s (%s); name codex-lb's data folder, its store.db or its database URL, "+
			"or set CODEX_LB_DATA_DIR or CODEX_LB_DATABASE_URL as codex-lb has it", ErrNotFound, loc, why)
	}
	return loc, nil
}

func inContainer() bool { return exists("/.dockerenv") || exists("/run/.containerenv") }

func dataDir(inContainer bool) (dir, why string) {
	if dir := strings.TrimSpace(os.Getenv("CODEX_LB_DATA_DIR")); dir != "" {
		return ExpandHome(dir), "from CODEX_LB_DATA_DIR"
	}
	home := ExpandHome("~/.codex-lb")
	if inContainer && !exists(home) {
		return containerDir, "the default in a container that has no " + skip.Printable(home)
	}
	return home, "the default"
}

// exists is also true of a path that may not be looked at, so that the user hears of that.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// ExpandHome does to a leading ~ what a shell would.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Parse tells whether arg names a store: a database URL as Postgres or codex-lb spells
// it, a folder that holds a store.db, or a SQLite file. A file whose header cannot be
// read, as one that does not exist yet, is a store if its name ends in ".db".
func Parse(arg string) (Location, bool) {
	if loc, ok := parseURL(arg); ok {
		return loc, true
	}
	path := ExpandHome(arg)
	if _, err := os.Stat(filepath.Join(path, fileName)); err == nil {
		loc := fileAt(filepath.Join(path, fileName))
		loc.Dir = path
		return loc, true
	}
	if isSQLite(path) {
		return fileAt(path), true
	}
	return Location{}, false
}

func isSQLite(path string) bool {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return false // reading a pipe would take its first bytes away
	}
	magic := []byte("SQLite format 3\x00")
	header := make([]byte, len(magic))
	f, err := os.Open(path)
	if err == nil {
		_, err = io.ReadFull(f, header)
		_ = f.Close()
	}
	if err != nil {
		return filepath.Ext(path) == ".db" && Mask(path) == path
	}
	return bytes.Equal(header, magic)
}

func fileAt(path string) Location {
	abs, _ := filepath.Abs(path)
	abs = cmp.Or(abs, path)
	// The name is the same through any link to the folder, and whether or not the file exists.
	dir, _ := filepath.EvalSymlinks(filepath.Dir(abs))
	return Location{path: abs, name: filepath.Join(cmp.Or(dir, filepath.Dir(abs)), filepath.Base(abs))}
}
