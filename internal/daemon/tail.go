// Package daemon follows live inputs and delivers their entries at least once.
//
// The courier reads, runs the chain, waits for Loki, and only then saves its
// position and state. While Loki keeps it waiting, the input is the buffer,
// and a scout reads ahead from the last checkpoint to keep the view current.
package daemon

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/daemon/tally"
	follow "github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
)

// Options says what to follow, and where its entries go.
type Options struct {
	Paths    []string
	Stdin    io.Reader
	Lookback time.Duration
	Accounts []stages.Account
	// State is nil for a tail that remembers nothing.
	State *checkpoint.File

	// Sink gets the entries, and Flush returns once they are delivered.
	Sink  slog.Handler
	Flush func(context.Context) error
	// Loki is the part of Sink that pushes, if any.
	Loki *loki.Sink

	OnSkip    func(skip.Notice)
	OnProblem func(error)
	// OnCaughtUp is called once, when the backlog has been delivered.
	OnCaughtUp func(source.Totals)
}

// View is what is known at one instant. Nothing in it changes later.
type View struct {
	// Ready is set once the backlog has been read.
	Ready    bool
	Snapshot pool.Snapshot
	Tally    tally.Tally
	Read     source.Totals
	Delivery loki.Stats
	// Problems tells which inputs cannot be read.
	Problems []string
	// Delivered is the log time up to which all entries are delivered.
	Delivered time.Time
}

// Tail is what the courier and the scout share.
type Tail struct {
	opts  Options
	stdin *follow.Stdin

	// starting guards origin, which only the courier sets.
	starting sync.Mutex
	origin   origin

	mu        sync.Mutex
	view      *View
	delivered time.Time
	// movedAt is when the courier last made progress, and behind is set from a
	// stall until it has caught up again.
	movedAt time.Time
	behind  bool
}

// New gives a tail that does nothing until its services run.
func New(opts Options) *Tail {
	return &Tail{opts: opts, view: &View{}}
}

// Services gives the parts that have to run.
func (t *Tail) Services() []services.Service {
	c := &courier{Tail: t}
	return []services.Service{
		services.NewBasicService(c.start, c.run, c.stop).WithName("courier"),
		services.NewTimerService(stallAfter/2, nil, t.scoutIfStalled, nil).WithName("scout"),
	}
}

// View gives the latest view.
func (t *Tail) View() View {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := *t.view
	v.Delivered = t.delivered
	if v.Snapshot.Time.IsZero() {
		v.Snapshot.Time = time.Now().UTC()
	}
	if t.opts.Loki != nil {
		v.Delivery = t.opts.Loki.Stats()
	}
	return v
}

// show replaces the view, under the lock. The scout may have counted a file
// that the courier never gets to see, and a counter must not go back.
func (t *Tail) show(v *View) {
	v.Tally.Raise(t.view.Tally)
	v.Read.Bytes, v.Read.Lines = max(v.Read.Bytes, t.view.Read.Bytes), max(v.Read.Lines, t.view.Read.Lines)
	t.view = v
}

func (t *Tail) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}
