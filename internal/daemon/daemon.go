// Package daemon is tail: it follows live sources, delivers their entries at
// least once, and keeps a view of the present.
//
// Delivery reads, runs the chain, waits for the sink, and only then saves its
// position and state. While the sink holds it up, the input is the buffer, and a
// lookahead reads on from the last saved state to keep the view current.
package daemon

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
)

// Options says what to follow, and where its entries go.
type Options struct {
	Sources  []pipeline.Source
	Lookback time.Duration
	Accounts []stages.Account
	// State is nil for a daemon that remembers nothing.
	State *checkpoint.File
	// OnLoad, if set, may adjust the state before the start.
	OnLoad func(*stages.State)

	// Sink gets the entries, and Flush returns once they are delivered.
	Sink  slog.Handler
	Flush func(context.Context) error
	// Loki is the part of Sink that pushes, if any.
	Loki *loki.Sink
	// Tap, if set, adds to the stages that lead to Sink.
	Tap func([]pipeline.Stage) []pipeline.Stage

	OnSkip    func(skip.Notice)
	OnProblem func(error)
	// OnBacklog hears how far delivery has come, until OnCaughtUp is called, once.
	OnBacklog  func(pipeline.Progress)
	OnCaughtUp func(pipeline.Totals)
}

// Daemon is what delivery and the lookahead share.
type Daemon struct {
	opts Options

	// starting guards saved, which only delivery sets.
	starting sync.Mutex
	saved    savedPoint
	// inSink is set while delivery is handling entries, not reading or idle.
	inSink atomic.Bool

	mu        sync.Mutex
	view      *View
	delivered time.Time
	flows     func() []pipeline.Flow
	// behind is set from when the sink holds delivery up until that has caught up again.
	behind bool
}

// New gives a daemon that does nothing until its services run.
func New(opts Options) *Daemon { return &Daemon{opts: opts, view: &View{}} }

// Services gives the parts that have to run.
func (d *Daemon) Services() []services.Service {
	deliver := &delivery{Daemon: d}
	return []services.Service{
		services.NewBasicService(deliver.start, deliver.run, deliver.stop).WithName("delivery"),
		services.NewBasicService(nil, d.lookAheadWhenBehind, nil).WithName("lookahead"),
	}
}

func (d *Daemon) locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}
