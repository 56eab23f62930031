// Package store reads codex-lb's database, on SQLite or Postgres, as a source for a run.
// It only reads, and selects no secret, address or prose. See docs/store.md.
package store

import (
	"context"

	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/pipeline/source"
)

// Location says where a store is. Its String method never shows a password, and
// its field Dir is codex-lb's data folder, where that is known.
type Location = store.Location

// ErrNotFound marks a store that is not where codex-lb would keep it.
var ErrNotFound = store.ErrNotFound

// Options adjusts a source. The zero value works.
type Options struct {
	// Journal is the file in which a run that follows keeps the changes of accounts until they
	// are delivered, so that it repeats them exactly after a crash. Each store needs its own.
	Journal string
}

// Find looks where codex-lb would, given this process's environment.
func Find() (Location, error) { return store.Find() }

// Parse tells whether arg names a store: codex-lb's data folder, a SQLite file,
// or a database URL as Postgres or codex-lb spells it.
func Parse(arg string) (Location, bool) { return store.Parse(arg) }

// Mask hides whatever in text may be the password of a database.
func Mask(text string) string { return store.Mask(text) }

// Check gives the one reason for which a store cannot be read now, or nil.
func Check(ctx context.Context, loc Location) error { return store.Check(ctx, loc) }

// New gives the source at a location. It opens nothing until a run does.
func New(loc Location, opts Options) source.Source { return store.New(loc, store.Options(opts)) }
