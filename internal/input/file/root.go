package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// root is a path that the user gave.
type root struct {
	path string
	// seen is the path's state at its last listing; nil if it was missing.
	seen    os.FileInfo
	entries []source.Entry
	err     error
}

// timestampGrain is how coarse a file system's modification times can be.
const timestampGrain = 2 * time.Second

// changed reports whether listing the root again could give other files.
func (r *root) changed(listedAt, now time.Time) bool {
	info, err := os.Stat(r.path)
	if err != nil || r.seen == nil {
		return (err != nil) != (r.seen == nil)
	}
	if same := os.SameFile(info, r.seen); !same || !info.IsDir() {
		return !same
	}
	// A second change within one grain leaves the folder's time as it was.
	unsure := listedAt.Sub(info.ModTime()).Abs() < timestampGrain && now.Sub(listedAt) > timestampGrain/4
	return unsure || !info.ModTime().Equal(r.seen.ModTime())
}

func (r *root) list() {
	r.entries = nil
	switch r.seen, r.err = os.Stat(r.path); {
	case r.err != nil:
		r.err = source.Explain(r.path, r.err)
	case r.seen.IsDir():
		r.entries, r.err = source.ListFolder(r.path)
	case r.seen.Mode().IsRegular():
		if r.entries, _ = source.List([]string{r.path}); len(r.entries) == 1 && r.entries[0].Hour.IsZero() {
			r.entries = append(rotated(r.path), r.entries...)
		}
	default:
		r.err = fmt.Errorf("%s: a pipe or device cannot be followed; give it as standard input, with the path -", skip.Printable(r.path))
	}
}

// unreadable reports whether the path is there, and may hide a backlog.
func (r *root) unreadable() bool { return r.err != nil && !errors.Is(r.err, fs.ErrNotExist) }

// rotation matches what logrotate and Docker add to a log's name.
var rotation = regexp.MustCompile(`^[.-]\d[\d._-]*(\.gz)?$`)

func rotated(path string) (entries []source.Entry) {
	folder, name := filepath.Split(path)
	siblings, _ := os.ReadDir(folder) // a folder that cannot be listed still has the log itself
	for _, sibling := range siblings {
		if suffix, ok := strings.CutPrefix(sibling.Name(), name); ok && rotation.MatchString(suffix) {
			entries = append(entries, source.Entry{Path: path + suffix})
		}
	}
	return entries
}

// nameOf gives the path that a file had before any rotation.
func (r *root) nameOf(e source.Entry) string {
	if e.InFolder {
		return e.Path
	}
	return r.path
}

func (r *root) covers(name string) bool { return name == r.path || filepath.Dir(name) == r.path }
