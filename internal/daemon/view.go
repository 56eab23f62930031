package daemon

import (
	"time"

	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
	"github.com/quotalog/quotalog/stages/pool"
)

// View is what is known at one instant. Nothing in it changes later.
type View struct {
	// Ready is set once the backlog has been read, as far as it can be.
	Ready    bool
	Snapshot pool.Snapshot
	// Unreadable tells which inputs cannot be read, so that the snapshot may be
	// wrong. Notes are the problems that hide nothing.
	Unreadable, Notes []string

	Tally    tally.Tally
	Read     pipeline.Totals
	Flows    []pipeline.Flow
	Delivery loki.Stats
	// Delivered is the log time up to which all entries are delivered.
	Delivered time.Time
}

// View gives the latest view.
func (d *Daemon) View() View {
	d.mu.Lock()
	defer d.mu.Unlock()
	v := *d.view
	v.Delivered = d.delivered
	if v.Snapshot.Time.IsZero() {
		v.Snapshot.Time = time.Now().UTC()
	}
	if d.flows != nil {
		v.Flows = d.flows()
	}
	if d.opts.Loki != nil {
		v.Delivery = d.opts.Loki.Stats()
	}
	return v
}

// show replaces the view, under the lock. The lookahead may have counted a file
// that delivery never gets to see, and a counter must not go back.
func (d *Daemon) show(v *View) {
	v.Tally.Raise(d.view.Tally)
	read, before := &v.Read, d.view.Read
	read.Bytes, read.Lines, read.Rows = max(read.Bytes, before.Bytes), max(read.Lines, before.Lines), max(read.Rows, before.Rows)
	d.view = v
}
