package source

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
)

// Batches is a file that is being read.
type Batches interface {
	Next() scan.Batch
	Close()
}

// Input is one file in a merge.
type Input struct {
	Entry
	// Open starts to read at the cursor's position.
	Open   func(context.Context) (Batches, error)
	Cursor *Cursor
	// Err is why the file could not be read to its end.
	Err error
}

// Cursor says how much of a file has been handed on.
type Cursor struct {
	scan.Position
	// Done counts the lines handed on. It is past the position inside a gzip
	// member, and when a rewritten file is read again.
	Done int64 `json:"done"`
	// Newest is the latest time among them.
	Newest time.Time `json:"newest,omitzero"`
	IsLog  bool      `json:"is_log,omitzero"`
}

// passed reports whether the item was handed on before. The time tells a new
// record from an old one where a rewrite has shifted the lines.
func (c *Cursor) passed(item *scan.Item) bool {
	return item.Line <= c.Done && !item.Time.After(c.Newest)
}

// Inputs prepares files to be read once, whole.
func Inputs(ctx context.Context, entries []Entry, stdin io.Reader) []*Input {
	inputs := make([]*Input, len(entries))
	for i, e := range entries {
		if e.Hour.IsZero() && len(entries) > 1 {
			e.first = firstTime(ctx, e.Path)
		}
		inputs[i] = &Input{Entry: e, Cursor: &Cursor{}, Open: func(ctx context.Context) (Batches, error) {
			if e.Path == Stdin {
				return scan.Start(ctx, scan.Pipe(StdinName, stdin), scan.Position{}), nil
			}
			return openFile(ctx, e.Path)
		}}
	}
	return inputs
}

// firstTime lets a file that is not named after an hour stay closed until its turn.
func firstTime(ctx context.Context, path string) (t time.Time) {
	info, err := os.Stat(path)
	if path == Stdin || err != nil || !info.Mode().IsRegular() {
		return t
	}
	f, err := os.Open(path)
	if err != nil {
		return t
	}
	defer func() { _ = f.Close() }()
	if item := scan.First(ctx, scan.File{Name: path, Data: f, Size: min(info.Size(), 8<<20)}); item != nil {
		t = item.Time
	}
	return t
}

// StdinName is what messages call standard input.
const StdinName = "stdin"

func (e Entry) name() string {
	if e.Path == Stdin {
		return StdinName
	}
	return e.Path
}

func openFile(ctx context.Context, path string) (Batches, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return Scan(ctx, f, scan.Pipe(path, f), scan.Position{}), nil
	}
	return Scan(ctx, f, scan.File{Name: path, Data: f, Size: info.Size()}, scan.Position{}), nil
}

// Scan starts to read a file, and closes its handle along with the batches.
func Scan(ctx context.Context, handle io.Closer, file scan.File, from scan.Position) Batches {
	return ownedFile{scan.Start(ctx, file, from), handle}
}

type ownedFile struct {
	*scan.Reader
	file io.Closer
}

func (o ownedFile) Close() {
	o.Reader.Close()
	_ = o.file.Close()
}
