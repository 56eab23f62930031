package scan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sync"
)

const (
	// pipeWindow is how much of a pipe is in memory, for chunks to read in parallel.
	pipeWindow = 8 << 20
	// pipeRewind is how much of that lies behind, to look for the member after a damaged one.
	pipeRewind = 1 << 20
)

// Pipe gives a file for a stream that cannot seek.
func Pipe(name string, r io.Reader) File { return File{Name: name, Size: math.MaxInt64, stream: r} }

// Rest gives what is left of a stream. It is a pipe, unless the shell has put a file there.
func Rest(name string, r io.Reader) File {
	if f, ok := r.(*os.File); ok {
		at, err := f.Seek(0, io.SeekCurrent)
		if info, _ := f.Stat(); err == nil && info != nil && info.Mode().IsRegular() && info.Size() > at {
			return File{Name: name, Data: io.NewSectionReader(f, at, info.Size()-at), Size: info.Size() - at}
		}
	}
	return Pipe(name, r)
}

func (f *File) isPipe() bool { return f.stream != nil }

// pipe is a window on a stream. It slides with the chunk that leads, which is
// the one whose batches are being taken; chunks ahead of the window wait.
type pipe struct {
	mu      sync.Mutex
	changed sync.Cond
	// ring holds the bytes from floor to total.
	ring         []byte
	floor, total int64
	err          error
	leader       *chunk
}

func newPipe(ctx context.Context, stream io.Reader) *pipe {
	p := &pipe{ring: make([]byte, pipeWindow)}
	p.changed.L = &p.mu
	context.AfterFunc(ctx, func() { p.update(func() { p.err = ctx.Err() }) })
	enlarge(stream)
	go p.pump(stream)
	return p
}

func (p *pipe) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *pipe) pump(stream io.Reader) {
	for free := p.waitForRoom(); free != nil; free = p.waitForRoom() {
		n, err := stream.Read(free)
		p.update(func() { p.total, p.err = p.total+int64(n), cmp.Or(p.err, err) })
	}
}

func (p *pipe) waitForRoom() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.err == nil {
		if room := p.floor + pipeWindow - p.total; room > 0 {
			free := p.ring[p.total%pipeWindow:]
			return free[:min(int64(len(free)), room)]
		}
		p.changed.Wait()
	}
	return nil
}

// pipeView is a pipe as one chunk reads it. Unlike other ReaderAts, it gives
// what has arrived and does not wait for the rest.
type pipeView struct {
	*pipe
	ctx   context.Context
	chunk *chunk
}

var errTooFarBack = errors.New("a pipe cannot be read again that far back")

// hasArrived reports whether the bytes up to end can be read at once. A chunk
// that does not lead is in no hurry, and waits for them.
func (v *pipeView) hasArrived(end int64) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for v.total < end && v.err == nil && v.leader != v.chunk && v.ctx.Err() == nil {
		v.changed.Wait()
	}
	return v.total >= end || errors.Is(v.err, io.EOF)
}

func (v *pipeView) ReadAt(dst []byte, offset int64) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for ; v.ctx.Err() == nil; v.changed.Wait() {
		// Twice the rewind, since a chunk reads ahead of what it inflates.
		if floor := min(offset-2*pipeRewind, v.total); v.leader == v.chunk && floor > v.floor {
			v.floor = floor
			v.changed.Broadcast()
		}
		switch {
		case offset < v.floor:
			return 0, errTooFarBack
		case offset < v.total:
			held := v.ring[offset%pipeWindow:]
			return copy(dst, held[:min(int64(len(held)), v.total-offset)]), nil
		case v.err != nil:
			return 0, v.err
		}
	}
	return 0, v.ctx.Err()
}
