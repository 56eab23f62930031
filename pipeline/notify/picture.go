package notify

import (
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// currentFor is the age at which a picture becomes history. Heartbeats are a
// minute apart, and a source that is down holds the others back for another.
const currentFor = 3 * time.Minute

// picture is the pool as the entries so far show it. Its rows are replaced, never changed.
type picture struct {
	pool.Snapshot
	// whole is set once there has been a heartbeat, and partial while an input cannot be read.
	whole, partial bool
}

func (p *picture) current() bool { return p.whole && time.Since(p.Time) < currentFor }

func (p *picture) setPool(r slog.Record) {
	p.Totals = pool.Totals{}
	for a := range r.Attrs {
		switch a.Key {
		case field.PoolState:
			p.Totals.State = pool.Health(text(a))
		case field.PoolAccounts:
			p.Totals.Accounts = int(number(a))
		case field.PoolAvailable:
			p.Totals.Available = int(number(a))
		case field.PoolNextResetAt:
			p.Totals.NextResetAt = number(a)
		case field.PoolExhaustsAt:
			p.Totals.ExhaustsAt = number(a)
		case field.PoolListed:
			p.Listed = number(a) == 1
		}
	}
}

func (p *picture) setRow(row pool.Row) {
	p.Rows = slices.DeleteFunc(slices.Clone(p.Rows), func(r pool.Row) bool { return keyOf(&r) == keyOf(&row) })
	if row.State != pool.Removed {
		p.Rows = append(p.Rows, row)
	}
	p.Totals = pool.Totals{State: p.Totals.State, ExhaustsAt: p.Totals.ExhaustsAt}
	for i := range p.Rows {
		if p.Rows[i].Family == turn.Codex {
			p.Totals.Add(&p.Rows[i])
		}
	}
}

func rowOf(r slog.Record) (row pool.Row) {
	var block pool.Block
	for a := range r.Attrs {
		switch a.Key {
		case field.AccountID:
			row.Account = text(a)
		case field.Seat:
			row.Seat = text(a)
		case field.AccountName:
			row.Name = text(a)
		case field.Family:
			row.Family = text(a)
		case field.State:
			row.State = pool.State(text(a))
		case field.ReturnsAt:
			row.ReturnsAt = number(a)
		case field.BlockReason:
			block.Reason = text(a)
		case field.BlockWindow:
			block.Window = text(a)
		}
	}
	if row.State == pool.Blocked {
		row.Block = &block
	}
	return row
}

// text gives a value only if its field allows it, since a chain may have no guard.
func text(a slog.Attr) string {
	if t, _ := field.TypeOf(a.Key); !t.Allows(a.Value.String()) {
		return ""
	}
	return a.Value.String()
}

func number(a slog.Attr) int64 {
	n, _ := a.Value.Any().(int64)
	return n
}
