package inputs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/pipeline"
)

// Set is what a command reads.
type Set struct {
	// StateFile, if set, is the file beside which the stores keep their journals.
	StateFile string

	stores []store.Location
	files  []string
	// archives are the folders that nobody named. They may be absent or empty.
	archives []string
	// findLater, if set, looks for a store that is not there yet.
	findLater func(context.Context) (store.Location, bool)
	// since and also are those of [file.Source].
	since time.Time
	also  []time.Time
}

func (in *Set) addStore(loc store.Location) {
	if !slices.ContainsFunc(in.stores, func(other store.Location) bool { return other.String() == loc.String() }) {
		in.stores = append(in.stores, loc)
	}
}

// HasStore reports whether a store is there to read.
func (in *Set) HasStore() bool { return len(in.stores) > 0 }

// Key tells the set from any other, whatever the working folder.
func (in *Set) Key() string {
	paths := slices.Concat(in.files, in.archives)
	for i, path := range paths {
		paths[i], _ = filepath.Abs(path)
	}
	return fmt.Sprintf("%q %d %q", paths, len(in.files), in.stores)
}

// pollWithin is how soon a store's readings show what the archive has told.
const pollWithin = 10 * time.Minute

// SkipOldHours leaves out the hours of the archive that, beside a store, can
// hardly change the pool at a time.
func (in *Set) SkipOldHours(ctx context.Context, at time.Time) {
	for _, loc := range in.stores {
		in.since = at.Add(-pollWithin)
		if len(in.files) > 0 || slices.ContainsFunc(in.archives, file.HasArchives) {
			refusals, _ := store.UnexplainedHolds(ctx, loc, at) // reading the store says what is wrong with it
			in.also = append(in.also, refusals...)
		}
	}
}

// Sources gives one source for all files, and one for each store.
func (in *Set) Sources() (all []pipeline.Source) {
	if len(in.files)+len(in.archives) > 0 {
		files := file.New(in.files, os.Stdin)
		files.Optional, files.Since, files.Also = in.archives, in.since, in.also
		all = append(all, files)
	}
	for _, loc := range in.stores {
		all = append(all, in.storeSource(loc))
	}
	if in.findLater != nil {
		all = append(all, &lateStore{find: in.findLater, source: in.storeSource})
	}
	return all
}

func (in *Set) storeSource(loc store.Location) pipeline.Source {
	var opts store.Options
	if in.StateFile != "" {
		opts.Journal = fmt.Sprintf("%s.accounts-%s", in.StateFile, shortHash(loc.String()))
	}
	return store.New(loc, opts)
}

// anyReadable gives an error if every input is there and cannot be read.
func (in *Set) anyReadable(ctx context.Context) error {
	var errs []error
	for _, path := range in.files {
		errs = append(errs, file.Check(path))
	}
	for _, folder := range in.archives {
		if file.HasArchives(folder) {
			errs = append(errs, file.Check(folder))
		}
	}
	for _, loc := range in.stores {
		if loc.Path() != "" && !exists(loc.Path()) {
			return nil
		}
		errs = append(errs, store.Check(ctx, loc))
	}
	if len(errs) == 0 || slices.Contains(errs, nil) {
		return nil
	}
	return errors.Join(append(errs, errors.New("nothing can be read"))...)
}
