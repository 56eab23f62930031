package scan

import (
	"io"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// Weights are rough bytes of memory.
const (
	itemWeight = 400
	// A batch is sent once it weighs this much.
	batchWeight = 256 << 10
	// Items wait for their member's checksum until they weigh this much.
	unverifiedWeight = 8 << 20
)

// scanner reads one chunk. Its line numbers count from the chunk's start.
type scanner struct {
	lines    lines
	members  *members
	selector frame.Selector
	fold     func() bool

	file *File
	send func(Batch) bool
	// stopped is set once nobody wants more batches.
	stopped bool
	// released is set once items of the current member went out before its checksum.
	released bool

	items []Item
	safe  Position
	progress
	// complete is the progress after the last whole line, and verified after
	// the last one that a checksum covers.
	complete, verified progress
}

// progress is what has to be taken back when lines turn out to be damaged.
type progress struct {
	kept, weight int
	line         int64
	last         time.Time
	// lastIsBare says that last is not a stamp of codex-lb's own.
	lastIsBare bool
	// steppedBack says that a line since the last item had a time before its neighbour's.
	steppedBack        bool
	hasRecords, hasLog bool
}

var scanners = sync.Pool{New: func() any {
	s := &scanner{members: &members{compressed: newCompressed()}, lines: lines{buffer: make([]byte, 64<<10)}}
	s.fold = s.lines.fold
	s.lines.crossed = func() { s.verified = s.complete }
	s.lines.startsAnother = s.selector.StartsAnother
	return s
}}

func (s *scanner) reset(file *File, send func(Batch) bool) {
	s.file, s.send, s.stopped, s.items = file, send, false, s.items[:0]
	s.progress, s.complete, s.verified = progress{}, progress{}, progress{}
	s.lines.count, s.lines.taken = 0, 0
	s.selector.Forget()
}

// readLine reads the line that has just begun.
func (s *scanner) readLine() {
	first := s.lines.count
	var f frame.Frame
	var reason skip.Reason
	for more := true; more; more = s.lines.finish() {
		for s.selector.Reset(&s.lines, s.fold); !s.stopped && s.selector.More(); s.flushIfHeavy() {
			if reason = s.selector.Next(&f); reason != "" {
				s.add(Item{Frame: frame.Frame{Line: first}, Skip: reason})
			} else {
				f.Line = first
				s.keep(&f)
			}
		}
	}
	s.line = s.lines.count
	// Without its newline, only a closed JSON record is sure to be all there.
	if s.lines.whole || reason == "" && !f.FromLog && !f.Time.IsZero() {
		s.complete = s.progress
		s.flushIfHeavy()
	}
}

// flushIfHeavy keeps memory flat inside a huge member or line.
func (s *scanner) flushIfHeavy() {
	if s.weight < unverifiedWeight {
		return
	}
	if !s.released && !s.lines.zerosEnd && s.inflatingZeros() {
		s.lines.unread, s.lines.stop = nil, io.ErrUnexpectedEOF
		return
	}
	s.released = s.released || s.weight-s.verified.weight > unverifiedWeight/2
	s.flush(Batch{})
}

func (s *scanner) keep(f *frame.Frame) {
	if f.Kind == turn.Tick && f.Time.IsZero() {
		return
	}
	if f.Bare && f.Time.IsZero() {
		f.Time = s.last
	}
	s.hasRecords, s.hasLog = true, s.hasLog || f.FromLog
	s.steppedBack = s.steppedBack || f.FromLog && f.Time.Before(s.last)
	if f.Kind != turn.Tick || f.InOtherMinute(s.last) || s.lastIsBare {
		s.add(Item{Frame: *f})
	}
	if !f.Time.IsZero() {
		s.last, s.lastIsBare = f.Time, f.Bare
	}
}

func (s *scanner) add(item Item) {
	item.AfterStepBack, s.steppedBack = s.steppedBack, false
	s.items = append(s.items, item)
	s.kept++
	s.weight += itemWeight + len(item.Body)
}

// rewind takes back everything after p.
func (s *scanner) rewind(p progress) {
	s.progress, s.complete = p, p
	s.items, s.lines.count = s.items[:p.kept], p.line
}

// settle notes that reading could start again at offset.
func (s *scanner) settle(offset int64) {
	s.safe, s.verified = Position{Offset: offset, Line: s.line}, s.progress
	if s.hasLog && !s.last.IsZero() {
		s.safe.LineTime = s.last.UnixMicro()
	}
}

// flush sends the items, and a tick so that the last line's time is not lost.
func (s *scanner) flush(b Batch) {
	if b.AtEnd && !s.file.Growing && s.selector.Unfinished() {
		s.add(Item{Frame: frame.Frame{Line: s.line}, Skip: skip.NotARecord})
	}
	b.Items = append(make([]Item, 0, len(s.items)+1), s.items...)
	if !s.last.IsZero() {
		b.Items = append(b.Items, Item{Frame: frame.Frame{Kind: turn.Tick, Time: s.last, Line: s.line, FromLog: s.hasLog, Bare: s.lastIsBare}})
	}
	b.Lines, b.Safe, b.HasRecords, b.HasLog = s.line, s.safe, s.hasRecords, s.hasLog
	clear(s.items)
	s.items, s.kept, s.weight = s.items[:0], 0, 0
	s.complete, s.verified = s.progress, s.progress
	s.stopped = !s.send(b)
}

// flushDue reports whether a batch is full or, on a pipe, whether waiting for
// more input would hold items back.
func (s *scanner) flushDue(drained bool) bool {
	return s.weight >= batchWeight || drained && s.kept > 0 && s.file.isPipe()
}
