package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/daemon/tally"
	follow "github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/stages"
)

const (
	// Checkpoints are this far apart while input arrives, and while none does.
	saveBusy, saveIdle = time.Second, 15 * time.Second
	// stopWithin is how long a push may go on once we are asked to stop.
	stopWithin = 2 * time.Second
)

// errStopping ends a round between two batches, where all is consistent.
var errStopping = errors.New("stopping")

// courier is the lane that delivers.
type courier struct {
	*Tail
	lane    *lane
	savedAt time.Time
	// savedFiles and savedMarks tell whether input has come or gone since.
	savedFiles int64
	savedMarks int
	saveFailed bool
}

func (c *courier) start(ctx context.Context) error {
	content, err := c.load()
	if err != nil {
		return err
	}
	from := origin{tally: tally.New()}
	if from.state, err = json.Marshal(content); err != nil {
		return err
	}
	if slices.Contains(c.opts.Paths, source.Stdin) {
		c.stdin = follow.ReadStdin(ctx, c.opts.Stdin, content.Marks.Stdin, c.opts.OnProblem)
	}
	c.origin, c.savedAt = from, time.Now()
	c.locked(func() { c.movedAt, c.delivered = time.Now(), stages.Pool(&content.Stages).Time })
	c.lane, err = c.newLane(from, c.opts.Sink, c.opts.OnSkip, c.opts.OnProblem)
	return err
}

func (c *courier) load() (*saved, error) {
	content := &saved{}
	if c.opts.State == nil {
		return content, nil
	}
	err := c.opts.State.Load(content)
	if errors.Is(err, checkpoint.ErrDamaged) {
		c.opts.OnProblem(fmt.Errorf("%w; rebuilding it from the archive", err))
		return &saved{}, nil
	}
	if err == nil && c.opts.Loki != nil && content.Early != nil {
		err = json.Unmarshal(content.Early, c.opts.Loki)
	}
	return content, err
}

func (c *courier) run(running context.Context) error {
	// Work goes on a little past the signal, so that what was read is delivered and saved.
	ctx, abandon := context.WithCancel(context.WithoutCancel(running))
	defer abandon()
	context.AfterFunc(running, func() { time.AfterFunc(stopWithin, abandon) })
	c.lane.merger.OnBatch = func() error {
		c.locked(func() { c.movedAt = time.Now() })
		switch {
		case running.Err() != nil:
			return errStopping
		case time.Since(c.savedAt) < 2*saveBusy:
			return nil
		case !c.lane.caughtUp:
			c.publish() // as progress; later views come from whole rounds alone
		}
		return c.commit(ctx, true)
	}

	err := c.follow(running, ctx)
	if err == nil || errors.Is(err, errStopping) {
		err = c.commit(ctx, true)
	}
	if err != nil && ctx.Err() != nil {
		c.opts.OnProblem(errors.New("stopped before Loki took the last entries; the next start sends them"))
		return nil
	}
	return err
}

func (c *courier) follow(running, ctx context.Context) error {
	for announced := false; ; {
		began := time.Now()
		changed, err := c.lane.round(ctx)
		if err != nil {
			return err
		}
		if !announced && c.lane.watcher.Hopeless() {
			return errors.New("nothing can be read")
		}
		if changed {
			c.publish()
		}
		if err := c.commit(ctx, c.saveDue() || !announced && c.lane.caughtUp); err != nil {
			return err
		}
		c.locked(func() { c.behind = c.behind && (!c.lane.caughtUp || time.Since(began) > stallAfter) })
		if !announced && c.lane.caughtUp {
			announced = true
			c.opts.OnCaughtUp(c.lane.merger.Totals)
		}
		if !pause(running, pollEvery) {
			return nil
		}
	}
}

func (c *courier) stop(error) error {
	c.lane.watcher.Close()
	return nil
}

func (c *courier) publish() {
	v := c.lane.view()
	c.locked(func() {
		if !c.behind || !c.view.Ready {
			c.show(v)
		}
	})
}

func (c *courier) saveDue() bool {
	since := time.Since(c.savedAt)
	return since >= saveIdle || since >= saveBusy && (c.lane.merger.Files != c.savedFiles || len(c.lane.Marks.Files) != c.savedMarks || c.saveFailed)
}

// commit delivers what the chain has given. Only then may the position be saved.
func (c *courier) commit(ctx context.Context, save bool) (err error) {
	if err := c.opts.Flush(ctx); err != nil {
		return err
	}
	c.locked(func() { c.movedAt, c.delivered = time.Now(), stages.Pool(&c.lane.Stages).Time })
	if !save {
		return nil
	}
	if c.opts.Loki != nil {
		if c.lane.Early, err = json.Marshal(c.opts.Loki); err != nil {
			return err
		}
	}
	// A scout must find standard input and the origin at the same place.
	c.starting.Lock()
	c.lane.watcher.Delivered()
	c.origin, err = c.lane.origin()
	c.starting.Unlock()
	if err != nil {
		return err
	}
	c.savedAt, c.savedFiles, c.savedMarks = time.Now(), c.lane.merger.Files, len(c.lane.Marks.Files)
	if c.opts.State != nil {
		c.save(c.origin.state)
	}
	return nil
}

// save goes on after a failure: a stale position only means repeats after a restart.
func (c *courier) save(state []byte) {
	err := c.opts.State.Save(state)
	if err != nil && !c.saveFailed {
		c.opts.OnProblem(fmt.Errorf("%w; delivery goes on, and a restart would repeat entries", err))
	}
	c.saveFailed = err != nil
}
