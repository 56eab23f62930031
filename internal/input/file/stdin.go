package file

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
)

const (
	// maxWaiting bounds the batches and items that wait for delivery. Past it,
	// the pipe's writer has to wait.
	maxWaiting = 50_000
	// A pipe has no backlog once it has given nothing old for this long. Its
	// writer gets longer to start.
	quiet, startup = 300 * time.Millisecond, 2 * time.Second
	// A line that is younger than this on arrival is no backlog.
	fresh = 5 * time.Second
	// A live log never comes in pieces this large.
	bulk = 4 << 10
)

// stdinName is what messages call standard input.
const stdinName = "stdin"

var errStdinEnded = errors.New("standard input has ended")

// stdinQueue keeps what standard input gave until it is delivered, since a pipe
// cannot be read twice.
type stdinQueue struct {
	mu sync.Mutex
	// The batches after delivered, up to last, wait for delivery.
	delivered place
	last      *link
	drainedAt time.Time
	ended     atomic.Bool
}

// link is a batch in a list that each reader walks at its own pace.
type link struct {
	batch scan.Batch
	// total counts the batches and items up to here.
	total int
	next  *link
}

// place is a cursor, and the last batch that it has passed whole.
type place struct {
	after  *link
	cursor cursor
}

// queueStdin starts to read r, and waits for its backlog so that this is merged
// with the files' by time. Log lines that were read before are left out:
// `docker logs -f` starts with old ones.
func queueStdin(ctx context.Context, r io.Reader, read *repeats) *stdinQueue {
	s := &stdinQueue{last: &link{}, drainedAt: time.Now().Add(startup)}
	s.delivered.after = s.last
	go func() {
		pipe := scan.Start(ctx, scan.Pipe(stdinName, gauge{r, s}), scan.Position{})
		defer pipe.Close()
		for atEnd := false; !atEnd; {
			b := pipe.Next()
			old := slices.ContainsFunc(b.Items, func(i scan.Item) bool { return !i.Time.IsZero() && time.Since(i.Time) > fresh })
			b.Items = newItems(b.Items, read, time.Now())
			atEnd = b.AtEnd
			for s.add(b, old); s.full() && ctx.Err() == nil; {
				time.Sleep(quiet / 10)
			}
		}
		s.ended.Store(ctx.Err() == nil)
	}()
	for _, drained := s.newest(); !drained && !s.full() && ctx.Err() == nil; _, drained = s.newest() {
		time.Sleep(quiet / 10)
	}
	return s
}

// newItems leaves out repeats, and dates a log line that nothing else could by its arrival.
func newItems(items []scan.Item, read *repeats, now time.Time) []scan.Item {
	kept := items[:0]
	for _, item := range items {
		if read.has(&item, now) {
			continue
		}
		if item.Bare && item.Time.IsZero() {
			item.Time = now.UTC()
		}
		kept = append(kept, item)
	}
	return kept
}

// gauge sees a backlog even where it gives no batch for a long time.
type gauge struct {
	pipe  io.Reader
	stdin *stdinQueue
}

func (g gauge) Read(p []byte) (int, error) {
	n, err := g.pipe.Read(p)
	if n >= bulk {
		g.stdin.mu.Lock()
		defer g.stdin.mu.Unlock()
		g.stdin.drainedAt = time.Now().Add(quiet)
	}
	return n, err
}

func (s *stdinQueue) add(b scan.Batch, old bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last.next = &link{batch: b, total: s.last.total + 1 + len(b.Items)}
	s.last, s.drainedAt = s.last.next, time.Now()
	if old {
		s.drainedAt = s.drainedAt.Add(quiet)
	}
}

func (s *stdinQueue) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	full := s.last.total-s.delivered.after.total > maxWaiting
	if full {
		s.drainedAt = time.Now().Add(quiet) // the pipe is quiet only because nobody reads it
	}
	return full
}

// newest gives the last batch, and reports whether no backlog is about to follow it.
func (s *stdinQueue) newest() (last *link, drained bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last, !time.Now().Before(s.drainedAt)
}

// stdinReader is one run's place in standard input.
type stdinReader struct {
	queue *stdinQueue
	place
	// current is the batch being handed on, and last the one that ends this pass.
	current, last *link
}

func (s *stdinQueue) reader() *stdinReader {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &stdinReader{queue: s, place: s.delivered, current: s.delivered.after}
}

// poll reports whether batches wait for this reader, and whether a backlog is about to follow them.
func (r *stdinReader) poll() (waiting, backlog bool) {
	last, drained := r.queue.newest()
	r.last = last
	return last != r.after, !drained
}

// Next implements batches.
func (r *stdinReader) Next() scan.Batch {
	r.after, r.current = r.current, r.current.next
	b := r.current.batch
	b.AtEnd = r.current == r.last
	return b
}

// Close implements batches.
func (*stdinReader) Close() {}

// passed notes that the current batch has been handed on whole.
func (r *stdinReader) passed() { r.after = r.current }

func (r *stdinReader) release() {
	r.queue.mu.Lock()
	defer r.queue.mu.Unlock()
	r.queue.delivered = r.place
}
