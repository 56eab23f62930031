package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/pipeline/source"
)

// Runner merges sources by time, and hands their records to a chain. [Replay]
// and [Follow] are loops around it; use it directly to decide when to save.
type Runner struct {
	chain   slog.Handler
	opts    Options
	follow  bool
	readers []source.Reader
	clock
	// told holds the problems that OnProblem has heard of, until they go away.
	told map[string]bool
}

// Progress is how far a run has come. Complete is the earliest of its sources'.
type Progress struct {
	source.Progress
	// LogTime is the time that the chain has reached.
	LogTime time.Time
}

// NewRunner gives a runner that follows. It does not call opts.Save. Close must follow.
func NewRunner(ctx context.Context, chain slog.Handler, paths []string, opts Options) (*Runner, error) {
	return open(ctx, chain, opts.withDefaults(paths), true)
}

func open(ctx context.Context, chain slog.Handler, opts Options, follow bool) (*Runner, error) {
	r := &Runner{chain: chain, opts: opts, follow: follow, clock: clock{logTime: logTimeState.In(opts.State)}}
	run := source.Run{
		State: opts.State, LogTime: *r.logTime, Follow: follow,
		Since: opts.Since, Until: opts.Until, Lookback: opts.Lookback, Sparse: opts.Sparse, OnSkip: opts.OnSkip,
	}
	for _, s := range opts.Sources {
		reader, err := s.Open(ctx, run)
		if err != nil {
			r.Close()
			return nil, err
		}
		r.readers = append(r.readers, reader)
	}
	return r, nil
}

// Close closes the sources' readers.
func (r *Runner) Close() {
	for _, reader := range r.readers {
		reader.Close()
	}
}

// Release says that all that the chain has had is delivered, and that the state
// is saved. Until then, what came from a pipe is kept.
func (r *Runner) Release() {
	for _, reader := range r.readers {
		if releaser, ok := reader.(source.Releaser); ok {
			releaser.Release()
		}
	}
}

// Progress tells how far the run has come.
func (r *Runner) Progress() Progress {
	p := Progress{LogTime: *r.logTime}
	for i, reader := range r.readers {
		of := reader.Progress()
		if next, ok := reader.Peek(); ok && next.Before(of.Complete) {
			of.Complete = next
		}
		if i == 0 || of.Complete.Before(p.Complete) {
			p.Complete = of.Complete
		}
		p.Unreadable, p.Notes = append(p.Unreadable, of.Unreadable...), append(p.Notes, of.Notes...)
		p.Add(of.Totals)
	}
	p.Newest = r.newest
	return p
}

// recordsPerBatch bounds a batch of a source that never stops to fetch.
const recordsPerBatch = 4096

// Round hands on all that the sources have now. between, if not nil, is called
// between batches, when the state could be saved; its error ends the round.
func (r *Runner) Round(ctx context.Context, between func() error) error {
	r.poll(ctx)
	if err := r.mergeAll(ctx, between); err != nil {
		return err
	}
	p := r.Progress()
	r.tell(slices.Concat(p.Unreadable, p.Notes))
	return r.tick(ctx, p.Complete)
}

func (r *Runner) poll(ctx context.Context) {
	for _, reader := range r.readers {
		reader.Poll(ctx)
	}
}

// mergeAll hands on all that the run wants, also what has found no time to borrow.
func (r *Runner) mergeAll(ctx context.Context, between func() error) error {
	if err := r.merge(ctx, r.opts.Until, between); err != nil {
		return err
	}
	return r.dateAndSend(ctx, time.Now())
}

// merge hands on the records up to a time, or with the zero time all.
func (r *Runner) merge(ctx context.Context, until time.Time, between func() error) error {
	emit := func(record slog.Record) error { return r.emit(ctx, record) }
	for inBatch := 0; ; inBatch++ {
		reader, at := r.earliest()
		if reader == nil || !until.IsZero() && at.After(until) && !r.isAhead(at) {
			return nil
		}
		if (at.IsZero() && inBatch > 0 || inBatch >= recordsPerBatch) && len(r.undatable) == 0 {
			if err := r.endBatch(ctx, between); err != nil {
				return err
			}
			inBatch = 0
		}
		if err := reader.Step(ctx, emit); err != nil {
			return err
		}
	}
}

func (r *Runner) endBatch(ctx context.Context, between func() error) error {
	r.opts.OnProgress(r.Progress().Totals)
	if between == nil {
		return ctx.Err()
	}
	return between()
}

// earliest gives the reader whose record is next, or nil if none may go on yet.
func (r *Runner) earliest() (first source.Reader, at time.Time) {
	for _, reader := range r.readers {
		next, ok := reader.Peek()
		if ok && r.isAhead(next) {
			return reader, next // it takes effect at once, and must hold up no other
		} else if ok && (first == nil || next.Before(at)) {
			first, at = reader, next
		}
	}
	if first == nil || r.follow && r.mustWait(at) {
		return nil, at
	}
	return first, at
}

// patience is how long records wait for a source that is not complete, so that
// one that is down does not silence the others.
const patience = time.Minute

// mustWait reports whether a source may yet give a record before at.
func (r *Runner) mustWait(at time.Time) bool {
	return len(r.readers) > 1 && time.Since(at) < patience && slices.ContainsFunc(r.readers, func(reader source.Reader) bool {
		_, hasLater := reader.Peek()
		return !hasLater && reader.Progress().Complete.Before(at)
	})
}

func (r *Runner) tell(problems []error) {
	current := map[string]bool{}
	for _, err := range problems {
		if current[err.Error()] = true; !r.told[err.Error()] {
			r.opts.OnProblem(err)
		}
	}
	r.told = current
}
