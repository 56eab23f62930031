package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/cli/config"
	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/store"
)

// inputs is what a command reads.
type inputs struct {
	stores []store.Location
	files  []string
	// archives are those of the files that nobody named. They may be absent or empty.
	archives []string
}

// inputs finds what the paths stand for or, with none, what codex-lb would write to.
func (s *settings) inputs(ctx context.Context, diag *diagnostics) (inputs, error) {
	var named, found inputs
	for _, path := range s.paths {
		switch loc, isStore := store.Parse(path); {
		case isStore && loc.Dir != "":
			found.archives = append(found.archives, loc.Dir, filepath.Join(loc.Dir, archiveFolder))
			if !s.noStore {
				named.addStore(loc)
			}
		case isStore:
			named.addStore(loc)
		case store.Mask(path) != path && !exists(path):
			return inputs{}, usagef("a path looks like a database URL, but starts with neither postgresql:// nor sqlite:///")
		default:
			named.files = append(named.files, path)
			if loc, ok := storeBeside(path); ok {
				found.addStore(loc)
			}
		}
	}
	if len(s.paths) == 0 {
		found.archives = []string{config.ExpandHome(defaultArchive())}
		loc, err := store.Find()
		switch hasArchive := file.HasArchives(found.archives[0]); {
		case s.noStore && !hasArchive:
			return inputs{files: found.archives}, nil // reading it says what is wrong
		case err == nil:
			found.addStore(loc)
		case !hasArchive:
			return inputs{}, fmt.Errorf("%w\nthere is no archive in %s either", err, skip.Printable(found.archives[0]))
		case !s.noStore:
			diag.problem(fmt.Errorf("reading the archive alone: %w", err))
		}
	}
	if s.noStore || len(named.stores) > 0 {
		found.stores = nil
	}
	return named.plusReadable(ctx, found, diag), nil
}

func (in *inputs) addStore(loc store.Location) {
	if !slices.ContainsFunc(in.stores, func(other store.Location) bool { return other.String() == loc.String() }) {
		in.stores = append(in.stores, loc)
	}
}

// plusReadable adds the inputs that were found. One that cannot be read is left
// out with a message, as long as another can.
func (in inputs) plusReadable(ctx context.Context, found inputs, diag *diagnostics) inputs {
	all := inputs{slices.Concat(in.stores, found.stores), in.files, found.archives}
	if len(in.files) == 0 && !slices.ContainsFunc(found.archives, file.HasArchives) {
		return all // no store has to be tried, since nothing could take its place
	}
	var errs []error
	for _, loc := range found.stores {
		if err := store.Check(ctx, loc); err != nil {
			errs = append(errs, err)
		} else {
			in.addStore(loc)
		}
	}
	for _, folder := range found.archives {
		if err := file.Check(folder); err != nil {
			errs = append(errs, err)
		} else {
			in.archives = append(in.archives, folder)
		}
	}
	if len(in.stores)+len(in.files) == 0 && !slices.ContainsFunc(in.archives, file.HasArchives) {
		return all
	}
	for _, err := range errs {
		diag.problem(fmt.Errorf("%w; going on without it", err))
	}
	return in
}

// storeBeside gives the store of the codex-lb whose archive a folder is.
func storeBeside(folder string) (store.Location, bool) {
	target, err := filepath.EvalSymlinks(folder)
	if info, statErr := os.Stat(folder); err != nil || statErr != nil || !info.IsDir() {
		return store.Location{}, false
	}
	// With a database URL set, a store.db in the data folder is a leftover.
	if loc, err := store.Find(); err == nil && sameFile(folder, config.ExpandHome(defaultArchive())) {
		return loc, true
	}
	for _, path := range []string{folder, target} {
		if loc, ok := store.Parse(filepath.Join(path, "..")); ok {
			return loc, true
		}
	}
	return store.Location{}, false
}

// sources gives the inputs as sources. Those of stores keep their journals in
// the folder of stateFile, if that is set.
func (in inputs) sources(stateFile string) []pipeline.Source {
	var all []pipeline.Source
	if len(in.files)+len(in.archives) > 0 {
		all = append(all, in.fileSource())
	}
	for _, loc := range in.stores {
		var opts store.Options
		if stateFile != "" {
			opts.Journal = fmt.Sprintf("%s.accounts-%s", stateFile, shortHash(loc.String()))
		}
		all = append(all, store.New(loc, opts))
	}
	return all
}

func (in inputs) fileSource() *file.Source {
	s := file.New(in.files, os.Stdin)
	s.Optional = in.archives
	return s
}

// anyReadable gives an error if every input is there and cannot be read.
func (in inputs) anyReadable(ctx context.Context) error {
	var errs []error
	for _, path := range slices.Concat(in.files, slices.DeleteFunc(slices.Clone(in.archives), func(folder string) bool { return !file.HasArchives(folder) })) {
		errs = append(errs, file.Check(path))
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

// awaitInputs is inputs for a command that follows, and so can wait for codex-lb's first start.
func (s *settings) awaitInputs(ctx context.Context, diag *diagnostics) (inputs, error) {
	for {
		in, err := s.inputs(ctx, diag)
		if err == nil {
			return in, in.anyReadable(ctx)
		} else if !errors.Is(err, store.ErrNotFound) {
			return in, err
		}
		diag.problem(fmt.Errorf("%w; waiting for one to appear", err))
		select {
		case <-ctx.Done():
			return in, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}
