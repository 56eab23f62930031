package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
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
					f = &file{Entry: e, root: r, name: r.nameOf(e), key: lastKey[r.nameOf(e)]}
				}
				after[e.Path], w.files = f, append(w.files, f)
			}
		}
	}
	for path := range before {
		if after[path] == nil {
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
		// A folder that is away, or empty as a bare mount point is, may come back with its files.
		if used[key] || slices.ContainsFunc(w.roots, func(r *root) bool { return len(r.entries) == 0 && r.covers(nameInKey(key)) }) {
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
	read := slices.DeleteFunc(slices.Clone(w.files), func(f *file) bool { return f.info == nil })
	slices.SortStableFunc(read, func(a, b *file) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	picked, count := map[*file]bool{}, map[*root]int{}
	for _, f := range slices.Backward(read) {
		count[f.root]++
		picked[f] = count[f.root] <= busyPerRoot
	}
	w.busy = slices.DeleteFunc(w.busy, func(f *file) bool {
		if picked[f] {
			return true
		}
		// One that has only just moved away stays, for the next round to read its end.
		if info, _ := os.Stat(f.Path); f.abandoned(info) {
			return false
		}
		f.release()
		return true
	})
	for _, f := range w.files {
		if !picked[f] {
			continue
		}
		if w.busy = append(w.busy, f); f.handle == nil {
			f.handle, _ = openSame(f.Path, f.info) // without it, the next round goes by the path
		}
	}
}
