package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages"
)

const (
	// The state is saved this often while input arrives, and while none does.
	saveBusy, saveIdle = time.Second, 15 * time.Second
	// stopWithin is how long a push may go on once we are asked to stop.
	stopWithin = 2 * time.Second
)

// lokiState is what the Loki sink keeps between runs.
var lokiState = state.Declare[json.RawMessage]("early", 1)

// errStopping ends a round between two batches, where all is consistent.
var errStopping = errors.New("stopping")

// delivery is the follower whose entries go to the sink.
type delivery struct {
	*Daemon
	follower *follower

	savedAt    time.Time
	savedRead  pipeline.Totals
	saveFailed bool
	announced  bool
}

func (d *delivery) start(ctx context.Context) error {
	loaded, err := d.load()
	if err != nil {
		return err
	}
	if d.opts.OnLoad != nil {
		d.opts.OnLoad(loaded)
	}
	from := savedPoint{tally: tally.New()}
	if from.state, err = loaded.MarshalJSON(); err != nil {
		return err
	}
	d.saved, d.savedAt = from, time.Now()
	if d.follower, err = d.follow(ctx, from, d.chain, pipeline.Options{OnSkip: d.opts.OnSkip, OnProblem: d.opts.OnProblem}); err != nil {
		return err
	}
	d.locked(func() { d.delivered = d.follower.Progress().LogTime })
	return nil
}

func (d *delivery) load() (*stages.State, error) {
	loaded := &stages.State{}
	if d.opts.State == nil {
		return loaded, nil
	}
	err := d.opts.State.Load(loaded)
	if errors.Is(err, checkpoint.ErrDamaged) {
		d.opts.OnProblem(fmt.Errorf("%w; rebuilding it from the input", err))
		return &stages.State{}, nil
	}
	if err == nil && d.opts.Loki != nil && *lokiState.In(loaded) != nil {
		err = json.Unmarshal(*lokiState.In(loaded), d.opts.Loki)
	}
	return loaded, err
}

func (d *delivery) chain(all []pipeline.Stage) slog.Handler {
	all, flows := pipeline.Count(all)
	d.locked(func() { d.flows = flows })
	if d.opts.Tap != nil {
		all = d.opts.Tap(all)
	}
	chain := pipeline.Chain(d.opts.Sink, all...)
	if d.opts.Sink == slog.DiscardHandler {
		return chain
	}
	// Heartbeats can cost more than reading, so making them counts as the sink's time too.
	timed := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		d.inSink.Store(true)
		defer d.inSink.Store(false)
		return next.Handle(ctx, r)
	})
	return timed(chain)
}

func (d *delivery) run(running context.Context) error {
	// Work goes on a little past the signal, so that what was read is delivered and saved.
	ctx, abandon := timing.Linger(running, stopWithin)
	defer abandon()

	var err error
	for ok := true; ok; ok = err == nil && timing.Sleep(running, pipeline.PollEvery) == nil {
		err = d.round(ctx, func() error { return d.betweenBatches(running, ctx) })
	}
	if err == nil || errors.Is(err, errStopping) {
		err = d.commit(ctx, true)
	}
	if err != nil && ctx.Err() != nil {
		d.opts.OnProblem(errors.New("stopped before Loki took the last entries; the next start sends them"))
		return nil
	}
	return err
}

func (d *delivery) betweenBatches(running, ctx context.Context) error {
	if running.Err() != nil {
		return errStopping
	}
	if !d.announced && d.opts.OnBacklog != nil {
		d.opts.OnBacklog(d.follower.Progress())
	}
	if time.Since(d.savedAt) < 2*saveBusy {
		return nil
	}
	if !d.follower.ready {
		d.publish() // as progress; later views come from whole rounds alone
	}
	return d.commit(ctx, true)
}

func (d *delivery) round(ctx context.Context, between func() error) error {
	began := time.Now()
	changed, err := d.follower.round(ctx, between)
	if err != nil {
		return err
	}
	if changed {
		d.publish()
	}
	caughtUp := !d.announced && !d.follower.Progress().Complete.IsZero()
	if err := d.commit(ctx, caughtUp || d.saveDue()); err != nil {
		return err
	}
	d.locked(func() { d.behind = d.behind && (!d.follower.ready || time.Since(began) > stallAfter) })
	if caughtUp {
		d.announced = true
		d.opts.OnCaughtUp(d.follower.totals())
	}
	return nil
}

func (d *delivery) stop(error) error {
	d.follower.Close()
	return nil
}

func (d *delivery) publish() {
	v := d.follower.view()
	d.locked(func() {
		if !d.behind || !d.view.Ready {
			d.show(v)
		}
	})
}

func (d *delivery) saveDue() bool {
	since := time.Since(d.savedAt)
	return since >= saveIdle || since >= saveBusy && (d.follower.totals() != d.savedRead || d.saveFailed)
}

// commit delivers what the chain has given. Only then may the position be saved.
func (d *delivery) commit(ctx context.Context, save bool) (err error) {
	d.inSink.Store(true)
	err = d.opts.Flush(ctx)
	if d.inSink.Store(false); err != nil {
		return err
	}
	logTime := d.follower.Progress().LogTime
	if d.locked(func() { d.delivered = logTime }); !save {
		return nil
	}
	if d.opts.Loki != nil {
		if *lokiState.In(&d.follower.state), err = json.Marshal(d.opts.Loki); err != nil {
			return err
		}
	}
	point, err := d.follower.point()
	if err != nil {
		return err
	}
	d.savedAt, d.savedRead = time.Now(), point.totals
	d.write(point.state)
	// A lookahead must find what the sources hold on to and the saved point at the same place.
	d.starting.Lock()
	defer d.starting.Unlock()
	d.saved = point
	d.follower.Release()
	return nil
}

// write goes on after a failure: a stale position only means repeats after a restart.
func (d *delivery) write(saved []byte) {
	if d.opts.State == nil {
		return
	}
	err := d.opts.State.Save(saved)
	if err != nil && !d.saveFailed {
		d.opts.OnProblem(fmt.Errorf("%w; delivery goes on, and a restart would repeat entries", err))
	}
	d.saveFailed = err != nil
}
