// Package inputs turns the paths of a command line into the sources to read.
package inputs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// ErrMistypedURL quotes no path, since that may hold a password.
var ErrMistypedURL = errors.New("a path looks like a database URL, but starts with neither postgresql:// nor sqlite:///")

// Request is what the user asked to read.
type Request struct {
	// Paths may be empty, which means what codex-lb would write to.
	Paths []string
	// NoStore leaves out every store that is not itself a path.
	NoStore bool
	// OnProblem hears of each input that is left out or waited for.
	OnProblem func(error)
}

// Find gives the inputs as they are now.
func (r Request) Find(ctx context.Context) (Set, error) {
	named, found, err := r.look()
	if err != nil {
		return Set{}, err
	}
	return r.withReadable(ctx, named, found), nil
}

// Await is Find for a command that follows, and may have started before codex-lb.
// It waits until there is an input, and a store that is made later still joins.
func (r Request) Await(ctx context.Context) (Set, error) {
	for {
		named, found, err := r.look()
		if err == nil {
			in := r.withReadable(ctx, named, found)
			if len(named.stores)+len(found.stores) == 0 && !r.NoStore {
				in.findLater = r.newStore
				in.archives = append(in.archives, archivesToCome(in.files)...)
			}
			return in, in.anyReadable(ctx)
		} else if !errors.Is(err, store.ErrNotFound) {
			return Set{}, err
		}
		r.OnProblem(fmt.Errorf("%w; waiting for one to appear", err))
		if err := timing.Sleep(ctx, findEvery); err != nil {
			return Set{}, err
		}
	}
}

// archivesToCome gives where the archive would be, if a path turns out to be a data folder.
func archivesToCome(paths []string) (folders []string) {
	for _, path := range paths {
		folder := filepath.Join(path, archiveFolder)
		if path != file.Stdin && (isFolder(path) || !exists(path)) && file.Check(folder) == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}

// newStore gives the store that the paths lead to, once it can be read.
func (r Request) newStore(ctx context.Context) (store.Location, bool) {
	r.OnProblem = func(error) {} // it was all said at the start
	named, found, _ := r.look()
	for _, loc := range slices.Concat(named.stores, found.stores) {
		if store.Check(ctx, loc) == nil {
			return loc, true
		}
	}
	return store.Location{}, false
}

// look gives the inputs that the paths name, and those that are found by way of them.
func (r Request) look() (named, found Set, err error) {
	if len(r.Paths) == 0 {
		return r.lookByDefault()
	}
	for _, path := range r.Paths {
		archive := filepath.Join(path, archiveFolder)
		switch loc, isStore := storeAt(path); {
		case isStore && loc.Dir != "" && r.NoStore && !file.HasArchives(loc.Dir):
			named.files = append(named.files, filepath.Join(loc.Dir, archiveFolder))
		case isStore && loc.Dir != "":
			found.archives = append(found.archives, loc.Dir, filepath.Join(loc.Dir, archiveFolder))
			if !r.NoStore {
				named.addStore(loc)
			}
		case isStore:
			named.addStore(loc)
		case store.Mask(path) != path && !exists(path):
			return Set{}, Set{}, ErrMistypedURL
		case isFolder(archive): // a data folder whose database is not known
			found.archives = append(found.archives, path)
			path = archive
			fallthrough
		default:
			named.files = append(named.files, path)
			if loc, ok := storeBeside(path); ok {
				found.addStore(loc)
			}
		}
	}
	if r.NoStore || len(named.stores) > 0 {
		found.stores = nil
	}
	return named, found, nil
}

func (r Request) lookByDefault() (named, found Set, err error) {
	archive := store.ExpandHome(defaultArchive())
	loc, err := store.Find()
	switch hasArchive := file.HasArchives(archive); {
	case r.NoStore && !hasArchive:
		return Set{files: []string{archive}}, Set{}, nil // reading it says what is wrong
	case r.NoStore:
	case err == nil:
		found.addStore(loc)
	case hasArchive:
		if beside, ok := storeBeside(archive); ok && errors.Is(err, store.ErrNotFound) {
			found.addStore(beside)
		} else {
			r.OnProblem(fmt.Errorf("reading the archive alone: %w", err))
		}
	default:
		return Set{}, Set{}, fmt.Errorf("%w\nthere is no archive in %s either", err, skip.Printable(archive))
	}
	found.archives = []string{archive}
	return Set{}, found, nil
}

// storeAt gives the store that a path names. The data folder of a codex-lb on
// Postgres holds none, and names the one in the environment.
func storeAt(path string) (store.Location, bool) {
	if loc, ok := store.Parse(path); ok {
		return loc, true
	}
	loc, err := store.Find()
	return loc, err == nil && sameFile(path, loc.Dir)
}

// storeBeside gives the store of the codex-lb whose archive a folder is.
func storeBeside(folder string) (store.Location, bool) {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil || !isFolder(folder) {
		return store.Location{}, false
	}
	// With a database URL set, a store.db in the data folder is a leftover.
	if loc, err := store.Find(); err == nil && sameFile(folder, store.ExpandHome(defaultArchive())) {
		return loc, true
	}
	for _, path := range []string{folder, target} {
		if loc, ok := store.Parse(filepath.Join(path, "..")); ok {
			return loc, true
		}
	}
	return store.Location{}, false
}

// withReadable joins the named inputs and the found ones. One that was found and
// cannot be read is left out with a message, as long as another can.
func (r Request) withReadable(ctx context.Context, named, found Set) Set {
	all := Set{stores: slices.Concat(named.stores, found.stores), files: named.files, archives: found.archives}
	if len(named.files) == 0 && !slices.ContainsFunc(found.archives, file.HasArchives) {
		return all // no store has to be tried, since nothing could take its place
	}
	readable := named
	var errs []error
	for _, loc := range found.stores {
		if err := store.Check(ctx, loc); err != nil {
			errs = append(errs, err)
		} else {
			readable.addStore(loc)
		}
	}
	for _, folder := range found.archives {
		if err := file.Check(folder); err != nil {
			errs = append(errs, err)
		} else {
			readable.archives = append(readable.archives, folder)
		}
	}
	if len(readable.stores)+len(readable.files) == 0 && !slices.ContainsFunc(readable.archives, file.HasArchives) {
		return all
	}
	for _, err := range errs {
		r.OnProblem(fmt.Errorf("%w; going on without it", err))
	}
	return readable
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
