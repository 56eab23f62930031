package scan

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"runtime"
	"strings"
	"time"
)

// File is what to read.
type File struct {
	Name string
	Data io.ReaderAt
	Size int64
	// Growing says that an unfinished last line may yet be finished.
	Growing bool

	stream io.Reader
	// base is where a part starts in the whole file.
	base int64
}

// isGzip goes by the first bytes after any zeros. Where they are damaged, it goes by the name.
func (f *File) isGzip() bool {
	var block [512]byte
	for start := (section{f.Data, 0, min(f.Size, pipeRewind)}); ; {
		n, _ := start.Read(block[:])
		if rest := bytes.TrimLeft(block[:n], "\x00"); len(rest) > 0 || n == 0 {
			isText := n > 0 && bytes.IndexByte(block[:n], 0) < 0
			return bytes.HasPrefix(rest, magic[:1]) || strings.HasSuffix(f.Name, ".gz") && !isText
		}
	}
}

// Reader gives a file's batches in order, while later chunks are read ahead.
//
// A chunk that is read ahead has to guess its first member. Its batches count
// only if the chunk before it ends exactly there; otherwise it is read again.
// So bytes that merely look like a member never yield or lose a line.
type Reader struct {
	file      File
	ctx       context.Context
	cancel    context.CancelFunc
	chunkSize int64
	pipe      *pipe

	queue    []*chunk
	planned  int64 // the end of the last chunk that was queued
	finished int
	position Position
}

type chunk struct {
	to      int64
	start   chan int64
	batches chan Batch
	cancel  context.CancelFunc
	// firstLine counts the lines before the chunk, once it is trusted.
	firstLine int64
	trusted   bool
}

// Start begins to read file at from. Close must follow.
func Start(ctx context.Context, file File, from Position) *Reader {
	// Each chunk inflates its first member twice, but many have to fit a pipe's window.
	if file.isPipe() {
		return start(ctx, file, from, pipeWindow/8)
	}
	return start(ctx, file, from, 2<<20)
}

func start(ctx context.Context, file File, from Position, chunkSize int64) *Reader {
	r := &Reader{file: file, chunkSize: chunkSize, position: from, planned: file.Size}
	r.ctx, r.cancel = context.WithCancel(ctx)
	if file.isPipe() {
		r.pipe = newPipe(r.ctx, file.stream)
	}
	// What a pipe holds is not known yet. If it is plain, its first chunk reads it all.
	if file.isPipe() || file.Size-from.Offset > chunkSize && file.isGzip() {
		r.planned = from.Offset + chunkSize
	}
	r.queue = append(r.queue, r.launch(from.Offset, r.planned, first))
	return r
}

// Close stops reading ahead.
func (r *Reader) Close() { r.cancel() }

// Next gives the next batch. None follows one that is AtEnd.
func (r *Reader) Next() Batch {
	for len(r.queue) > 0 {
		r.readAhead()
		c := r.queue[0]
		if !c.trusted {
			r.verifyHead()
			continue
		}
		select {
		case b := <-c.batches:
			return r.place(c, b)
		case <-r.ctx.Done():
			return Batch{AtEnd: true, Err: r.ctx.Err(), Safe: r.position, Lines: r.position.Line}
		}
	}
	return Batch{AtEnd: true, Safe: r.position, Lines: r.position.Line}
}

// place turns a chunk's line numbers into the file's.
func (r *Reader) place(c *chunk, b Batch) Batch {
	for i := range b.Items {
		b.Items[i].File = r.file.Name
		b.Items[i].Line += c.firstLine
	}
	dateBareLines(b.Items, r.position.LineTime)
	b.Safe.LineTime = cmp.Or(b.Safe.LineTime, r.position.LineTime)
	b.Lines += c.firstLine
	b.Safe.Line += c.firstLine
	if !r.file.isPipe() {
		b.Safe.Anchor = r.file.anchor(b.Safe.Offset)
	}
	r.position = b.Safe
	if b.endsChunk {
		r.dropHead()
		b.AtEnd = b.AtEnd || b.Safe.Offset >= r.file.Size
	}
	return b
}

// dateBareLines gives the log lines that came before any time in their chunk
// the time of the line before the chunk, or else that of the next line.
func dateBareLines(items []Item, before int64) {
	var next time.Time
	for i := len(items) - 1; i >= 0; i-- {
		switch item := &items[i]; {
		case !item.Time.IsZero():
			next = item.Time
		case item.Bare && before != 0:
			item.Time = time.UnixMicro(before).UTC()
		case item.Bare:
			item.Time = next
		}
	}
}

func (r *Reader) dropHead() {
	r.queue[0].cancel()
	r.queue = r.queue[1:]
	r.finished++
	r.readAhead()
}

func (r *Reader) verifyHead() {
	c := r.queue[0]
	if r.position.Offset >= c.to && c.to < r.file.Size {
		r.dropHead()
		return
	}
	if r.lead(c); c.start != nil && <-c.start != r.position.Offset {
		c.cancel()
		r.queue[0] = r.launch(r.position.Offset, c.to, known)
		return
	}
	c.trusted, c.firstLine = true, r.position.Line
}

func (r *Reader) lead(c *chunk) {
	if r.pipe != nil {
		r.pipe.update(func() { r.pipe.leader = c })
	}
}

// readAhead starts slowly, since a merge may open many files and then let them wait.
func (r *Reader) readAhead() {
	depth := min(2+4*r.finished, runtime.GOMAXPROCS(0)+6, 64)
	for r.planned = max(r.planned, r.position.Offset); len(r.queue) < depth && r.planned < r.file.Size; {
		to := min(r.planned+r.chunkSize, r.file.Size)
		r.queue = append(r.queue, r.launch(r.planned, to, guessed))
		r.planned = to
	}
}

// origin says what is known about a chunk's start.
type origin int

const (
	first   origin = iota // a line starts there, in a file that may be plain
	known                 // a member starts there
	guessed               // a member has to be found
)

func (r *Reader) launch(from, to int64, start origin) *chunk {
	ctx, cancel := context.WithCancel(r.ctx)
	c := &chunk{to: to, batches: make(chan Batch, 4), cancel: cancel}
	if start == guessed {
		c.start = make(chan int64, 1)
	}
	file := r.file
	if r.pipe != nil {
		file.Data = &pipeView{r.pipe, ctx, c}
	}
	go func() {
		s := scanners.Get().(*scanner)
		defer scanners.Put(s)
		s.reset(&file, func(b Batch) bool {
			select {
			case c.batches <- b:
				return ctx.Err() == nil
			case <-ctx.Done():
				return false
			}
		})
		if start == guessed {
			from = s.members.find(file.Data, from, to, file.Size, s.lines.buffer)
			c.start <- from
		}
		switch {
		case from < 0:
		case start != first || file.isGzip():
			s.scanGzip(from, to)
		default:
			s.scanPlain(from)
		}
	}()
	return c
}
