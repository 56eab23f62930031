package bench

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// piece is a run of whole gzip members.
type piece struct {
	path     string
	from, to int64
}

// pieces cuts a folder's archives at member boundaries. The baseline gets them
// for free, so that it keeps every core busy whatever the files' sizes.
func pieces(b *testing.B, folder string) (all []piece) {
	b.Helper()
	for _, path := range archives(b, folder) {
		f, err := os.Open(path)
		require.NoError(b, err)
		buffered := bufio.NewReader(f)
		var z gzip.Reader
		for from := int64(0); z.Reset(buffered) == nil; {
			z.Multistream(false)
			_, err := io.Copy(io.Discard, &z)
			require.NoError(b, err)
			_, atEnd := buffered.Peek(1)
			read, err := f.Seek(0, io.SeekCurrent)
			require.NoError(b, err)
			if to := read - int64(buffered.Buffered()); atEnd != nil || to-from >= 2<<20 {
				all, from = append(all, piece{path, from, to}), to
			}
		}
		require.NoError(b, f.Close())
	}
	return all
}

func archives(b *testing.B, folder string) []string {
	b.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.jsonl.gz"))
	require.NoError(b, err)
	require.NotEmpty(b, paths)
	return paths
}

// inflate does nothing but inflate and check the pieces, on all cores.
func inflate(b *testing.B, all []piece) {
	b.Helper()
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range all {
		workers.Go(func() error {
			f, err := os.Open(p.path)
			if err != nil {
				return err
			}
			defer func() { _ = f.Close() }()
			z, err := gzip.NewReader(bufio.NewReaderSize(io.NewSectionReader(f, p.from, p.to-p.from), 64<<10))
			for buffer := make([]byte, 64<<10); err == nil; {
				_, err = z.Read(buffer)
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
	}
	require.NoError(b, workers.Wait())
}
