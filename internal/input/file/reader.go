package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/pipeline/source"
)

// writeDelay is how long a record can wait in codex-lb's write queue.
const writeDelay = time.Second

// reader reads, pass after pass, what has been added to its paths.
type reader struct {
	run   source.Run
	focus Focus
	marks *marks

	roots    []*root
	files    []*file
	listedAt time.Time
	// busy holds the files that were written to last, which each pass looks at.
	busy []*file
	// stdin is standard input while it is followed, and pipe while it is read once.
	stdin *stdinReader
	pipe  io.Reader

	// pass is nil between two polls.
	pass     *pass
	complete time.Time
	totals   source.Totals
	problems map[string]problem
}

// pass is one read of all that was new at its start.
type pass struct {
	merge
	began  time.Time
	listed bool
	// again says that something had to be left for another pass, which follows at once.
	again bool
	// backlog says that standard input has more old lines to come.
	backlog bool
}

// Poll implements [source.Reader].
func (r *reader) Poll(ctx context.Context) {
	if r.pass == nil {
		r.beginPass(ctx)
	}
}

// Peek implements [source.Reader].
func (r *reader) Peek() (time.Time, bool) {
	if r.pass == nil {
		return time.Time{}, false
	}
	return r.pass.head(), true
}

// Step implements [source.Reader].
func (r *reader) Step(ctx context.Context, emit func(slog.Record) error) error {
	s := r.pass.first(ctx)
	switch {
	case s == nil:
		r.endPass(ctx)
		return nil
	case len(s.items) > 0:
		defer r.pass.reorder()
		return r.emitLine(s, emit)
	}
	if r.fetch(ctx, s) {
		r.pass.reorder()
	} else {
		r.pass.dropFirst()
	}
	return ctx.Err()
}

func (r *reader) beginPass(ctx context.Context) {
	p := &pass{began: time.Now()}
	r.pass = p
	// What was left in a file that has moved away comes before its successor.
	streams := r.abandoned()
	if p.again = len(streams) > 0; !p.again {
		candidates := r.busy
		if p.listed = r.listIfDue(p.began); p.listed {
			candidates = r.files
		}
		streams = append(r.changed(candidates), r.standardInput()...)
	}
	for _, s := range streams {
		if s.earliest.IsZero() && len(streams) > 1 {
			s.earliest = s.firstTime(ctx)
		}
	}
	p.add(streams)
}

func (r *reader) endPass(ctx context.Context) {
	p := r.pass
	if r.stdin != nil {
		r.stdin.passed()
	}
	if r.pass = nil; p.again {
		r.listedAt = time.Time{}
		r.beginPass(ctx)
		return
	}
	whole := !p.backlog && len(r.Progress().Unreadable) == 0
	if whole && len(r.files) == 0 && r.stdin == nil {
		r.complete = p.began // with no file there is no queue, and a store need not wait
	} else if whole {
		r.complete = p.began.Add(-writeDelay)
	}
	if p.listed && whole {
		r.tidy(p.began)
	}
	if p.listed && r.run.Follow {
		r.pickBusy()
	}
}

// abandoned gives a stream for each open file whose path leads elsewhere now.
func (r *reader) abandoned() (streams []*stream) {
	for _, f := range r.busy {
		info, _ := statusOf(os.Stat(f.path))
		if info != nil && f.read != nil && info.size < f.read.size {
			r.listedAt = time.Time{} // the rest of a truncated log is in its copy
		}
		if f.abandoned(info) {
			streams = append(streams, r.streamOf(f, nil))
		}
	}
	return streams
}

// changed gives a stream for each file that is not as it was when it was last read.
func (r *reader) changed(files []*file) (streams []*stream) {
	for _, f := range files {
		info, err := statusOf(os.Stat(f.path))
		switch {
		case errors.Is(err, fs.ErrNotExist) && r.run.Follow:
		case err != nil:
			r.report(f.path, explain(f.path, err))
		case !info.regular && f.inFolder, f.unchanged(info, r.marks.Files[f.key]):
		default:
			r.totals.Size += max(info.size-r.marks.offset(f.key), 0)
			streams = append(streams, r.streamOf(f, info))
		}
	}
	return streams
}

func (r *reader) standardInput() []*stream {
	s := &stream{name: stdinName, input: stdinName, cursor: &cursor{}}
	switch pipe := r.pipe; {
	case pipe != nil:
		r.pipe = nil
		s.open = func(ctx context.Context) (batches, error) {
			return scan.Start(ctx, scan.Rest(stdinName, pipe), scan.Position{}), nil
		}
	case r.stdin != nil:
		var waiting bool
		if waiting, r.pass.backlog = r.stdin.poll(); !waiting {
			return nil
		}
		s.cursor, s.open = &r.stdin.cursor, func(context.Context) (batches, error) { return r.stdin, nil }
	default:
		return nil
	}
	return []*stream{s}
}

// Progress implements [source.Reader].
func (r *reader) Progress() source.Progress {
	p := source.Progress{Complete: r.complete, Totals: r.totals}
	for _, path := range slices.Sorted(maps.Keys(r.problems)) {
		if found := r.problems[path]; found.hidesRecords {
			p.Unreadable = append(p.Unreadable, found.err)
		} else {
			p.Notes = append(p.Notes, found.err)
		}
	}
	if r.stdin != nil && r.stdin.queue.ended.Load() {
		p.Notes = append(p.Notes, errStdinEnded)
	}
	return p
}

// Release implements [source.Releaser].
func (r *reader) Release() {
	if r.stdin != nil {
		r.stdin.release()
	}
}

// Close implements [source.Reader].
func (r *reader) Close() {
	if r.pass != nil {
		r.pass.close()
	}
	for _, f := range r.busy {
		f.release()
	}
}
