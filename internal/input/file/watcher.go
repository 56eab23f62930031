package follow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/source"
)

// Watcher reads, round after round, what has been added to its paths.
type Watcher struct {
	marks    *Marks
	lookback time.Duration
	// onProblem hears of each problem once, until it has gone away.
	onProblem func(error)
	problems  map[string]string

	roots    []*root
	files    []*file
	listedAt time.Time
	// busy holds the files that were written to last, which each round looks at.
	busy  []*file
	stdin *stdinReader
}

// NewWatcher gives a watcher that goes on from marks, and keeps them current.
// With no marks it starts lookback before the newest hourly file.
func NewWatcher(paths []string, stdin *Stdin, marks *Marks, lookback time.Duration, onProblem func(error)) *Watcher {
	w := &Watcher{marks: marks, lookback: lookback, onProblem: onProblem, problems: map[string]string{}}
	if marks.Files == nil {
		marks.Files = map[string]*Mark{}
	}
	for _, path := range paths {
		if path == source.Stdin {
			w.stdin = stdin.reader()
		} else if path, err := filepath.Abs(path); err == nil {
			w.roots = append(w.roots, &root{path: path})
		}
	}
	return w
}

// Close releases the open files.
func (w *Watcher) Close() {
	for _, f := range w.busy {
		f.release()
	}
}

// Round merges all that is new into m. It reports whether everything that had
// been written when it started has now been read.
func (w *Watcher) Round(ctx context.Context, m *source.Merger) (caughtUp bool, err error) {
	// What was left in a file that has moved away comes before its successor.
	if err := w.drainAbandoned(ctx, m); err != nil {
		return false, err
	}
	now, candidates := time.Now(), w.busy
	listed := w.listIfDue(now)
	if listed {
		candidates = w.files
	}
	readings, caughtUp := w.prepare(ctx, candidates)
	var extra []*source.Input
	if w.stdin != nil {
		input, drained := w.stdin.input()
		extra, caughtUp = append(extra, input...), caughtUp && drained
	}
	whole, err := w.read(ctx, m, readings, extra...)
	if err != nil {
		return false, err
	}
	if caughtUp = caughtUp && whole; !caughtUp {
		w.listedAt = time.Time{}
	} else if listed {
		w.tidy(now)
	}
	if listed {
		w.pickBusy()
	}
	return caughtUp && !slices.ContainsFunc(w.roots, (*root).unreadable), nil
}

// Problems tells which paths and files cannot be read at present, and why.
func (w *Watcher) Problems() []string { return slices.Sorted(maps.Values(w.problems)) }

// Hopeless reports whether every path exists and cannot be read.
func (w *Watcher) Hopeless() bool {
	return w.stdin == nil && !slices.ContainsFunc(w.roots, func(r *root) bool { return !r.unreadable() })
}

// Delivered says that the entries of all that was handed on are delivered. It
// makes the marks ready to be saved, and frees standard input up to them.
func (w *Watcher) Delivered() {
	if w.stdin == nil {
		return
	}
	if mark := w.stdin.mark(); mark.After(w.marks.Stdin) {
		w.marks.Stdin = mark
	}
	w.stdin.release()
}

func (w *Watcher) drainAbandoned(ctx context.Context, m *source.Merger) error {
	for _, f := range w.busy {
		info, _ := os.Stat(f.Path)
		if info != nil && f.info != nil && info.Size() < f.info.Size() {
			w.listedAt = time.Time{} // the rest of a truncated log is in its copy
		}
		if !f.abandoned(info) {
			continue
		}
		if r, err := f.prepare(ctx, w.marks); err == nil {
			if _, err := w.read(ctx, m, []*reading{r}); err != nil {
				return err
			}
		}
		f.release()
		f.key, f.info, w.listedAt = "", nil, time.Time{}
	}
	return nil
}

// prepare gives a reading for each file that has changed, and reports whether that is all of them.
func (w *Watcher) prepare(ctx context.Context, files []*file) (readings []*reading, all bool) {
	all = true
	taken := map[*Mark]bool{}
	for _, f := range files {
		info, err := os.Stat(f.Path)
		if err == nil && (!info.Mode().IsRegular() || f.unchanged(info) || w.readBefore(f, info)) {
			continue
		}
		var r *reading
		if err == nil {
			r, err = f.prepare(ctx, w.marks)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			w.report(f.Path, source.Explain(f.Path, err))
		case taken[r.mark]:
			all = false // two copies of one file take turns
		default:
			readings, taken[r.mark] = append(readings, r), true
		}
	}
	return readings, all
}

// readBefore recognises, after a restart, a file that has not changed since its mark.
func (w *Watcher) readBefore(f *file, info os.FileInfo) bool {
	mark := w.marks.Files[f.key]
	if f.info != nil || mark == nil || mark.Size != info.Size() || mark.Modified != info.ModTime().UnixNano() {
		return false
	}
	f.info = info
	return true
}

// read reports whether no file was replaced between being prepared and being read.
func (w *Watcher) read(ctx context.Context, m *source.Merger, readings []*reading, extra ...*source.Input) (whole bool, err error) {
	var inputs []*source.Input
	for _, r := range readings {
		inputs = append(inputs, &r.Input)
	}
	if err := m.Merge(ctx, slices.Concat(inputs, extra)); err != nil {
		return false, err
	}
	whole = true
	for _, r := range readings {
		if errors.Is(r.Err, fs.ErrNotExist) {
			whole = false
			continue
		}
		w.report(r.Path, r.Err)
		if r.Err == nil || errors.Is(r.Err, source.ErrNoRecords) {
			r.file.info, r.mark.Size, r.mark.Modified = r.info, r.info.Size(), r.info.ModTime().UnixNano()
		} else {
			r.file.release()
		}
	}
	return whole, nil
}

func (w *Watcher) report(path string, err error) {
	if err == nil {
		delete(w.problems, path)
	} else if w.problems[path] != err.Error() {
		w.problems[path] = err.Error()
		w.onProblem(err)
	}
}
