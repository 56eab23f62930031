package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/internal/timing"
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
	focus     file.Focus
}

func (in *Set) addStore(loc store.Location) {
	if !slices.ContainsFunc(in.stores, func(other store.Location) bool { return other.String() == loc.String() }) {
		in.stores = append(in.stores, store.Reusing(loc))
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

const (
	// pollWithin is how soon a store's readings show what the archive has told.
	pollWithin = 10 * time.Minute
	// focusStep is how often the start of the archive moves on, at which the cache has to go back.
	focusStep = 20 * time.Minute
)

// FocusArchive leaves out what, beside a store, can hardly change the pool at a
// time. The zero time is that of each store's last row.
func (in *Set) FocusArchive(ctx context.Context, at time.Time) {
	if !in.HasStore() {
		return
	}
	hasFiles := len(in.files) > 0 || slices.ContainsFunc(in.archives, file.HasArchives)
	for _, loc := range in.stores {
		asOf := at
		if hasFiles && asOf.IsZero() {
			asOf, _ = store.LastStamp(ctx, loc) // reading the store says what is wrong with it
		}
		if asOf = cmp.Or(asOf, time.Now()); hasFiles {
			refusals, _ := store.UnexplainedHolds(ctx, loc, asOf)
			in.focus.Also = append(in.focus.Also, refusals...)
		}
		in.focus.Since = timing.AtMost(asOf.Add(-pollWithin).Truncate(focusStep), in.focus.Since)
	}
}

// Sources gives one source for all files, and one for each store.
func (in *Set) Sources() (all []pipeline.Source) {
	if len(in.files)+len(in.archives) > 0 {
		files := file.New(in.files, os.Stdin)
		files.Optional, files.Focus = in.archives, in.focus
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
