package file

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
)

const (
	// relistEvery bounds how long a change goes unseen in a file that is not
	// busy, or on a mount that caches a folder's time.
	relistEvery = 5 * time.Second
	// busyPerRoot covers this hour's file and the last one's, with room to spare.
	busyPerRoot = 4
)

func (r *reader) listIfDue(now time.Time) bool {
	if now.Sub(r.listedAt) < relistEvery && !slices.ContainsFunc(r.roots, func(root *root) bool { return root.changed(r.listedAt, now) }) {
		return false
	}
	r.listedAt = now
	for _, root := range r.roots {
		before := root.err
		if root.list(r.run.Follow); root.err != nil || before != nil {
			r.report(root.path, root.err)
		}
		// codex-lb makes its archive's folder at the first turn, and closes it to other users.
		if root.err != nil && root.optional && !root.wasRead && r.run.Follow {
			r.problems[root.path] = problem{err: fmt.Errorf("%w; going on without it", root.err)}
		}
	}
	if r.marks.Cutoff.IsZero() {
		r.advanceCutoff(now)
	}
	r.syncFiles()
	return true
}

// advanceCutoff leaves out what the run does not need, but never the newest hourly file.
func (r *reader) advanceCutoff(now time.Time) {
	var newest time.Time
	for _, root := range r.roots {
		for _, f := range root.files {
			if f.hour.After(newest) && !f.hour.After(cmp.Or(r.run.Until, now)) {
				newest = f.hour
			}
		}
	}
	if newest.IsZero() {
		return
	}
	r.marks.Cutoff = timing.Later(r.marks.Cutoff, timing.Earlier(r.run.Since, newest.Add(time.Hour)))
	if r.run.Lookback > 0 {
		r.marks.Cutoff = timing.Later(r.marks.Cutoff, newest.Add(-r.run.Lookback))
	}
}

func (r *reader) wants(f *file) bool {
	also, _ := r.focus.near(f)
	return (!also.IsZero() || !endsBefore(f.hour, r.marks.Cutoff)) && (r.run.Until.IsZero() || !f.earliest().After(r.run.Until))
}

// syncFiles makes the files agree with the roots' listings. One that several roots lead to counts once.
func (r *reader) syncFiles() {
	before := make(map[string]*file, len(r.files))
	for _, f := range r.files {
		before[f.path] = f
	}
	lastKeys := sync.OnceValue(r.marks.lastKeys)
	listed := make(map[string]*file, len(r.files))
	r.files = nil
	for _, root := range r.roots {
		realPath := root.realPaths()
		for i, f := range root.files {
			resolved := realPath(f)
			if first := listed[resolved]; first != nil {
				first.inFolder = first.inFolder && f.inFolder
			} else if r.wants(f) {
				if known := before[f.path]; known != nil {
					f = known
				} else {
					f.key = lastKeys()[f.name] // as after a restart
				}
				root.files[i], listed[resolved], r.files = f, f, append(r.files, f)
				delete(before, f.path)
			}
		}
	}
	for path, f := range before {
		if path != f.root.path {
			delete(r.problems, path)
		}
	}
}

// tidy drops the marks of files that are out of reach or long gone. It runs
// only when all is read, so that nothing unread falls behind the cutoff.
func (r *reader) tidy(now time.Time) {
	r.advanceCutoff(now)
	used := map[string]bool{}
	for _, f := range r.files {
		used[f.key] = true
	}
	r.marks.drop(func(key string, m *mark) bool {
		if used[key] {
			m.Missing = time.Time{}
			return false
		}
		m.Missing = cmp.Or(m.Missing, now.UTC())
		if hour := hourOf(nameIn(key)); !hour.IsZero() {
			return endsBefore(hour, r.marks.Cutoff)
		}
		return r.run.Lookback > 0 && now.Sub(m.Missing) > r.run.Lookback
	})
}

// pickBusy holds open the files of each root that were written to last.
func (r *reader) pickBusy() {
	read := slices.DeleteFunc(slices.Clone(r.files), func(f *file) bool { return f.read == nil })
	slices.SortStableFunc(read, func(a, b *file) int { return cmp.Compare(a.read.modified, b.read.modified) })
	picked, count := map[*file]bool{}, map[*root]int{}
	for _, f := range slices.Backward(read) {
		count[f.root]++
		picked[f] = count[f.root] <= busyPerRoot
	}
	r.busy = slices.DeleteFunc(r.busy, func(f *file) bool {
		if picked[f] {
			return true
		}
		// One that has only just moved away stays, for the next pass to read its end.
		if info, _ := statusOf(os.Stat(f.path)); f.abandoned(info) {
			return false
		}
		f.release()
		return true
	})
	for _, f := range r.files {
		if !picked[f] {
			continue
		}
		if r.busy = append(r.busy, f); f.handle == nil {
			f.handle, _ = openSame(f.path, f.read) // without it, the next pass goes by the path
		}
	}
}
