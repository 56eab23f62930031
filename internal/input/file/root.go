package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// root is a path that the user gave.
type root struct {
	// name is the path made absolute.
	path, name string
	// optional marks one that may be absent or empty.
	optional bool
	// wasRead is set once it has given files.
	wasRead bool
	// seen is the path's state at its last listing; nil if it was missing.
	seen  os.FileInfo
	files []*file
	err   error
}

func newRoot(path string, optional bool) *root {
	name, _ := filepath.Abs(path) // with no working folder, listing the path says why
	return &root{path: path, name: name, optional: optional}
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

func (r *root) list(following bool) {
	r.files = nil
	switch r.seen, r.err = os.Stat(r.path); {
	case r.optional && (errors.Is(r.err, fs.ErrNotExist) || errors.Is(r.err, syscall.ENOTDIR)):
		r.err = nil
	case r.err != nil:
	case r.seen.IsDir():
		if r.err = r.listFolder(); r.err == nil && len(r.files) == 0 && !following && !r.optional {
			r.err = errors.New("the folder holds no archive files (*.jsonl.gz or *.jsonl); codex-lb writes them only while its archive is on, " +
				"as with CODEX_LB_CONVERSATION_ARCHIVE_ENABLED=true")
		}
	case !r.seen.Mode().IsRegular() && following:
		r.err = errors.New("a pipe or device cannot be followed; give it as standard input, with the path -")
	default:
		if r.seen.Mode().IsRegular() && hourOf(r.path).IsZero() {
			r.listRotated()
		}
		r.files = append(r.files, &file{path: r.path, name: r.name, root: r, hour: hourOf(r.path)})
	}
	if r.wasRead = r.wasRead || len(r.files) > 0; r.err != nil {
		r.err = explain(r.path, r.err)
	}
}

// listFolder finds a folder's archives by name. codex-lb's recovery leaves
// .NAME.recovered-* and NAME.corrupt-* beside them, which this leaves out.
func (r *root) listFolder() error {
	entries, err := os.ReadDir(r.path)
	for _, e := range entries {
		if name := e.Name(); !e.IsDir() && name[0] != '.' && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".jsonl") {
			f := &file{name: filepath.Join(r.name, name), root: r, hour: hourOf(name), inFolder: true}
			// A path is nearly always the end of its absolute form, and can share its bytes.
			if f.path = filepath.Join(r.path, name); strings.HasSuffix(f.name, f.path) {
				f.path = f.name[len(f.name)-len(f.path):]
			}
			r.files = append(r.files, f)
		}
	}
	return err
}

// rotation matches what logrotate and Docker add to a log's name.
var rotation = regexp.MustCompile(`^[.-]\d[\d._-]*(\.gz)?$`)

func (r *root) listRotated() {
	siblings, _ := os.ReadDir(filepath.Dir(r.path)) // a folder that cannot be listed still has the log itself
	for _, sibling := range siblings {
		if suffix, ok := strings.CutPrefix(sibling.Name(), filepath.Base(r.path)); ok && rotation.MatchString(suffix) && sibling.Type().IsRegular() {
			r.files = append(r.files, &file{path: r.path + suffix, name: r.name, root: r})
		}
	}
}

// realPaths gives a function that spells each of the root's files with no link in the root's path.
func (r *root) realPaths() func(*file) string {
	target, err := filepath.EvalSymlinks(r.name)
	if err != nil {
		target = r.name
	}
	return func(f *file) string {
		if f.inFolder && target == r.name {
			return f.name
		} else if f.inFolder {
			return filepath.Join(target, filepath.Base(f.path))
		}
		return target + strings.TrimPrefix(f.path, r.path)
	}
}
