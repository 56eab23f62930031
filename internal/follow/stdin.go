package follow

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/scan"
	"github.com/quotalog/quotalog/internal/source"
)

const (
	// maxWaiting bounds the items that wait for delivery. Past it, the pipe's
	// writer has to wait.
	maxWaiting = 20_000
	// A pipe that has been quiet this long has no backlog.
	quiet = 300 * time.Millisecond
)

// Stdin keeps what standard input gave until it is delivered, since a pipe
// cannot be read twice.
type Stdin struct {
	mu      sync.Mutex
	batches []scan.Batch
	// released counts the batches before those, and waiting the items in them.
	released, waiting int
	cursor            source.Cursor
	lastAt            time.Time
}

// ReadStdin starts to read r, and waits a moment for its backlog so that this
// is merged with the files' by time. Log lines older than since are left out:
// `docker logs -f` starts with all that it has.
func ReadStdin(ctx context.Context, r io.Reader, since time.Time, onProblem func(error)) *Stdin {
	s := &Stdin{lastAt: time.Now()}
	go func() {
		pipe := scan.Start(ctx, scan.Pipe(source.StdinName, r), scan.Position{})
		defer pipe.Close()
		for atEnd := false; !atEnd; {
			b := pipe.Next()
			b.Items = slices.DeleteFunc(b.Items, func(i scan.Item) bool { return i.FromLog && i.Time.Before(since) })
			atEnd = b.AtEnd
			for !s.add(b) && ctx.Err() == nil {
				time.Sleep(quiet / 10)
			}
		}
		if ctx.Err() == nil {
			onProblem(errors.New("standard input has ended"))
		}
	}()
	for range 100 {
		if _, drained := s.from(0); drained || ctx.Err() != nil {
			break
		}
		time.Sleep(quiet / 10)
	}
	return s
}

func (s *Stdin) add(b scan.Batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastAt = time.Now()
	if s.waiting > maxWaiting {
		return false
	}
	s.batches, s.waiting = append(s.batches, b), s.waiting+len(b.Items)
	return true
}

// from gives the batches from the nth on, and reports whether no more are about to come.
func (s *Stdin) from(n int) (batches []scan.Batch, drained bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.batches[max(n-s.released, 0):]), time.Since(s.lastAt) > quiet
}

// stdinReader is one watcher's place in standard input.
type stdinReader struct {
	stdin  *Stdin
	marks  *Marks
	cursor source.Cursor
	// next numbers the first batch that the cursor has not passed whole.
	next    int
	pending []scan.Batch
	inBatch bool
}

func (s *Stdin) reader(marks *Marks) *stdinReader {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &stdinReader{stdin: s, marks: marks, cursor: s.cursor, next: s.released}
}

func (r *stdinReader) input() (inputs []*source.Input, drained bool) {
	if r.pending, drained = r.stdin.from(r.next); len(r.pending) == 0 {
		return nil, drained
	}
	open := func(context.Context) (source.Batches, error) { return r, nil }
	return []*source.Input{{Entry: source.Entry{Path: source.Stdin}, Cursor: &r.cursor, Open: open}}, drained
}

// Next implements source.Batches.
func (r *stdinReader) Next() scan.Batch {
	r.Close()
	b := r.pending[0]
	r.pending, r.inBatch = r.pending[1:], true
	b.AtEnd = len(r.pending) == 0
	return b
}

// Close implements source.Batches.
func (r *stdinReader) Close() {
	if r.inBatch {
		r.next, r.inBatch = r.next+1, false
	}
	if r.cursor.Newest.After(r.marks.Stdin) {
		r.marks.Stdin = r.cursor.Newest
	}
}

func (r *stdinReader) release() {
	s := r.stdin
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.batches[:r.next-s.released] {
		s.waiting -= len(b.Items)
	}
	s.batches, s.released, s.cursor = slices.Delete(s.batches, 0, r.next-s.released), r.next, r.cursor
}
