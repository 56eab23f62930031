package follow

import (
	"context"
	"io/fs"
	"os"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/internal/source"
)

// file is a path that is being followed.
type file struct {
	source.Entry
	root *root
	// name is the path before any rotation, and key the file's mark.
	name, key string
	// info is the file's state when it was last read.
	info os.FileInfo
	// handle stays open on a busy file, so that its last lines can be read
	// after it has been moved away or deleted.
	handle *os.File
}

func (f *file) release() {
	if f.handle != nil {
		_ = f.handle.Close()
		f.handle = nil
	}
}

func (f *file) unchanged(info os.FileInfo) bool {
	return f.info != nil && os.SameFile(f.info, info) && f.info.Size() == info.Size() && f.info.ModTime().Equal(info.ModTime())
}

// abandoned reports whether the path no longer leads to the open handle.
func (f *file) abandoned(atPath os.FileInfo) bool {
	if f.handle == nil {
		return false
	}
	held, err := f.handle.Stat()
	return err != nil || atPath == nil || !os.SameFile(held, atPath)
}

// reading is one round's read of a file.
type reading struct {
	source.Input
	file *file
	mark *Mark
	info os.FileInfo
}

// prepare finds the file's mark, and where in the file to go on.
func (f *file) prepare(ctx context.Context, marks *Marks) (*reading, error) {
	handle := f.handle
	if handle == nil {
		var err error
		if handle, err = os.Open(f.Path); err != nil {
			return nil, err
		}
		// A backlog has hundreds of files, so each is opened again when its turn comes.
		defer func() { _ = handle.Close() }()
	}
	info, err := handle.Stat()
	if err != nil {
		return nil, err
	}
	content := scan.File{Name: f.Path, Data: handle, Size: info.Size(), Growing: true}
	mark := marks.Files[f.key]
	if mark == nil || mark.Offset == 0 || mark.Newest.IsZero() || !content.Holds(mark.Position) {
		f.key = markKey(f.name, fingerprint(ctx, content))
		if mark = marks.Files[f.key]; mark == nil {
			mark = &Mark{}
			marks.Files[f.key] = mark
		}
	}
	r := &reading{file: f, mark: mark, info: info}
	r.Input = source.Input{Entry: f.Entry, Cursor: &mark.Cursor, Open: r.open}
	return r, nil
}

func (r *reading) open(ctx context.Context) (source.Batches, error) {
	handle := r.file.handle
	if handle == nil {
		var err error
		if handle, err = openSame(r.Path, r.info); err != nil {
			return nil, err
		}
	}
	content := scan.File{Name: r.Path, Data: handle, Size: r.info.Size(), Growing: true}
	if !content.Holds(r.mark.Position) {
		// The same records in other bytes: the cursor passes over those it has seen.
		r.mark.Position = scan.Position{}
	}
	r.mark.Size = 0
	if handle == r.file.handle {
		return scan.Start(ctx, content, r.mark.Position), nil
	}
	return source.Scan(ctx, handle, content, r.mark.Position), nil
}

// openSame opens a path if it still leads to the same file.
func openSame(path string, want os.FileInfo) (*os.File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if info, err := handle.Stat(); err != nil || !os.SameFile(info, want) {
		_ = handle.Close()
		return nil, fs.ErrNotExist
	}
	return handle, nil
}
