package source

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/scan"
)

// Batches is a file that is being read.
type Batches interface {
	Next() scan.Batch
	Close()
}

// Input is one file in a merge.
type Input struct {
	Entry
	// Open starts to read at a position.
	Open   func(context.Context, scan.Position) (Batches, error)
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
func (c *Cursor) passed(item *scan.Item) bool { return item.Line <= c.Done && !item.Time.After(c.Newest) }

// Inputs prepares files to be read once, whole.
func Inputs(entries []Entry, stdin io.Reader) []*Input {
	inputs := make([]*Input, len(entries))
	for i, e := range entries {
		inputs[i] = &Input{Entry: e, Cursor: &Cursor{}, Open: func(ctx context.Context, from scan.Position) (Batches, error) {
			if e.Path == Stdin {
				return scan.Start(ctx, scan.Pipe(StdinName, stdin), from), nil
			}
			return openFile(ctx, e.Path, from)
		}}
	}
	return inputs
}

// StdinName is what messages call standard input.
const StdinName = "stdin"

func (e Entry) name() string {
	if e.Path == Stdin {
		return StdinName
	}
	return e.Path
}

func openFile(ctx context.Context, path string, from scan.Position) (Batches, error) {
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
		return ownedFile{scan.Start(ctx, scan.Pipe(path, f), from), f}, nil
	}
	return ownedFile{scan.Start(ctx, scan.File{Name: path, Data: f, Size: info.Size()}, from), f}, nil
}

type ownedFile struct {
	*scan.Reader
	file *os.File
}

func (o ownedFile) Close() {
	o.Reader.Close()
	_ = o.file.Close()
}
