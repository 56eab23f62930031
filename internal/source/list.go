// Package source turns the user's paths into one stream of frames, in time order.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/quotalog/quotalog/pipeline/skip"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// Entry is a file that a path stands for.
type Entry struct {
	Path string
	// Hour is the hour in the file's name, or zero.
	Hour time.Time
	// InFolder marks a file that the user did not name.
	InFolder bool
	// first is the time of the first record, where that was looked up.
	first time.Time
}

// List gives the files behind paths, each once. A path that cannot be used
// gives an error, and does not stop the others.
func List(paths []string) (entries []Entry, errs []error) {
	index := map[string]int{}
	for _, path := range paths {
		found, err := listPath(path)
		if err != nil {
			errs = append(errs, err)
		}
		for _, e := range found {
			canonical, _ := filepath.Abs(e.Path)
			if target, err := filepath.EvalSymlinks(canonical); err == nil {
				canonical = target
			}
			if i, ok := index[canonical]; ok {
				entries[i].InFolder = entries[i].InFolder && e.InFolder
				continue
			}
			index[canonical] = len(entries)
			entries = append(entries, e)
		}
	}
	return entries, errs
}

func listPath(path string) ([]Entry, error) {
	if path == Stdin {
		return []Entry{{Path: path}}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, Explain(path, err)
	}
	if !info.IsDir() {
		return []Entry{{Path: path, Hour: hourOf(info.Name())}}, nil
	}
	entries, err := ListFolder(path)
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s: the folder holds no archive files (*.jsonl.gz or *.jsonl); codex-lb writes them "+
			"to conversation-archive once CODEX_LB_CONVERSATION_ARCHIVE_ENABLED=true", skip.Printable(path))
	}
	return entries, err
}

// ListFolder gives a folder's archives by name. codex-lb's recovery leaves
// .NAME.recovered-* and NAME.corrupt-* beside them, which this leaves out.
func ListFolder(folder string) ([]Entry, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, Explain(folder, err)
	}
	var entries []Entry
	for _, file := range files {
		name := file.Name()
		if !file.IsDir() && name[0] != '.' && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".jsonl") {
			entries = append(entries, Entry{Path: filepath.Join(folder, name), Hour: hourOf(name), InFolder: true})
		}
	}
	return entries, nil
}

func hourOf(name string) time.Time {
	stem, _, _ := strings.Cut(name, ".")
	hour, _ := time.Parse("2006-01-02T15", stem)
	return hour
}

// NewestHour gives the latest hour, up to limit, that a file is named after; or zero.
func NewestHour(entries []Entry, limit time.Time) (newest time.Time) {
	for _, e := range entries {
		if e.Hour.After(newest) && !e.Hour.After(limit) {
			newest = e.Hour
		}
	}
	return newest
}

// Before reports whether the file's name says that all its records are older than t.
func (e Entry) Before(t time.Time) bool { return !e.Hour.IsZero() && e.Hour.Add(time.Hour).Before(t) }

// Earliest gives a time that none of the file's records precedes. A record can
// be stamped just before the hour of its file.
func (e Entry) Earliest() time.Time {
	if e.Hour.IsZero() {
		return e.first
	}
	return e.Hour.Add(-time.Minute)
}

// Explain words a file system error for the user.
func Explain(path string, err error) error {
	var inner *fs.PathError
	if errors.As(err, &inner) {
		err = inner.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w; codex-lb keeps its archive folder at mode 0700 and the files at 0600, "+
			"so run quotalog as codex-lb's user or as root", skip.Printable(path), err)
	}
	return fmt.Errorf("%s: %w", skip.Printable(path), err)
}
