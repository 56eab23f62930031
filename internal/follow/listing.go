package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/source"
)

const (
	// relistEvery bounds how long a change goes unseen in a file that is not
	// busy, or on a mount that caches a folder's time.
	relistEvery = 5 * time.Second
	// busyPerRoot covers this hour's file and the last one's, with room to spare.
	busyPerRoot = 4
	// A recovery rewrite leaves a name unused for a moment, so a mark outlives its file.
	markGrace = 3 * time.Second
)

func (w *Watcher) listIfDue(now time.Time) bool {
	if now.Sub(w.listedAt) < relistEvery && !slices.ContainsFunc(w.roots, func(r *root) bool { return r.changed(w.listedAt, now) }) {
		return false
	}
	w.listedAt = now
	for _, r := range w.roots {
		r.list()
		if errors.Is(r.err, fs.ErrNotExist) {
			w.report(r.path, fmt.Errorf("%w; waiting for it to appear", r.err))
		} else {
			w.report(r.path, r.err)
		}
	}
	if w.marks.Cutoff.IsZero() {
		w.advanceCutoff(now)
	}
	w.syncFiles()
	return true
}

func (w *Watcher) advanceCutoff(now time.Time) {
	for _, r := range w.roots {
		if newest := source.NewestHour(r.entries, now); !newest.IsZero() && newest.Add(-w.lookback).After(w.marks.Cutoff) {
			w.marks.Cutoff = newest.Add(-w.lookback)
		}
	}
}

// syncFiles makes the files agree with the roots' listings.
func (w *Watcher) syncFiles() {
	before := map[string]*file{}
	for _, f := range w.files {
		before[f.Path] = f
	}
	lastKey := map[string]string{}
	for key := range w.marks.Files {
		lastKey[nameInKey(key)] = key
	}
	after := map[string]*file{}
	w.files = nil
	for _, r := range w.roots {
		for _, e := range r.entries {
			if f := after[e.Path]; f != nil {
				f.InFolder = f.InFolder && e.InFolder
			} else if !e.Before(w.marks.Cutoff) {
				if f = before[e.Path]; f == nil {
					f = &file{Entry: e, name: r.nameOf(e), key: lastKey[r.nameOf(e)]}
				}
				after[e.Path], w.files = f, append(w.files, f)
			}
		}
	}
	for path, f := range before {
		if after[path] == nil {
			f.release()
			delete(w.problems, path)
		}
	}
}

// tidy drops the marks that no file needs. It runs only when all is read, so
// that nothing unread falls behind the cutoff.
func (w *Watcher) tidy(now time.Time) {
	w.advanceCutoff(now)
	used := map[string]bool{}
	for _, f := range w.files {
		used[f.key] = true
	}
	maps.DeleteFunc(w.marks.Files, func(key string, mark *Mark) bool {
		// A folder that is away may come back with its files.
		if used[key] || slices.ContainsFunc(w.roots, func(r *root) bool { return r.err != nil && r.covers(nameInKey(key)) }) {
			mark.missingSince = time.Time{}
			return false
		}
		if mark.missingSince.IsZero() {
			mark.missingSince = now
		}
		return now.Sub(mark.missingSince) > markGrace
	})
}

// pickBusy holds open the files of each root that were written to last.
func (w *Watcher) pickBusy() {
	before := w.busy
	w.busy = nil
	for _, r := range w.roots {
		files := slices.DeleteFunc(slices.Clone(w.files), func(f *file) bool {
			return f.info == nil || !r.covers(f.name) || slices.Contains(w.busy, f)
		})
		slices.SortStableFunc(files, func(a, b *file) int { return a.info.ModTime().Compare(b.info.ModTime()) })
		w.busy = append(w.busy, files[max(0, len(files)-busyPerRoot):]...)
	}
	for _, f := range before {
		if !slices.Contains(w.busy, f) {
			f.release()
		}
	}
	for _, f := range w.busy {
		if f.handle == nil {
			f.handle, _ = openSame(f.Path, f.info) // without it, the next round goes by the path
		}
	}
}
