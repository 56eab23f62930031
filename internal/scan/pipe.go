package scan

import (
	"errors"
	"io"
	"math"
)

// pipeRewind is how far back a pipe can be read again, to look for the member
// after a damaged one.
const pipeRewind = 1 << 20

// Pipe gives a file for a stream that cannot seek.
func Pipe(name string, r io.Reader) File {
	return File{Name: name, Data: &pipe{input: r, ring: make([]byte, 4*pipeRewind)}, Size: math.MaxInt64}
}

func (f *File) isPipe() bool { return f.Size == math.MaxInt64 }

// pipe remembers the last bytes of a stream. Unlike other ReaderAts, it gives
// what has arrived and does not wait for the rest.
type pipe struct {
	input io.Reader
	ring  []byte
	total int64
	err   error
}

var errTooFarBack = errors.New("a pipe cannot be read again that far back")

func (p *pipe) ReadAt(dst []byte, offset int64) (int, error) {
	size := int64(len(p.ring))
	for offset >= p.total && p.err == nil {
		free := p.ring[p.total%size:]
		var n int
		n, p.err = p.input.Read(free[:min(len(free), pipeRewind)])
		p.total += int64(n)
	}
	switch {
	case offset >= p.total:
		return 0, p.err
	case offset < p.total-size:
		return 0, errTooFarBack
	}
	held := p.ring[offset%size:]
	return copy(dst, held[:min(int64(len(held)), p.total-offset)]), nil
}
