package entry

import (
	"iter"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/attr"
	"github.com/quotalog/quotalog/internal/quota"
)

// OfSnapshot gives a state entry for each row, then the pool entry.
func OfSnapshot(s *quota.Snapshot) iter.Seq[slog.Record] {
	return func(yield func(slog.Record) bool) {
		for i := range s.Rows {
			if !yield(OfRow(s.Time, &s.Rows[i])) {
				return
			}
		}
		yield(OfTotals(s.Time, s.Totals))
	}
}

// OfRow gives a state entry.
func OfRow(t time.Time, r *quota.Row) slog.Record {
	b := build(attr.EventState)
	b.row(r)
	return b.record(t, slog.LevelDebug, "account state")
}

// OfTotals gives a pool entry.
func OfTotals(t time.Time, totals quota.Totals) slog.Record {
	b := build(attr.EventPool)
	b.count(attr.PoolAccounts, int64(totals.Accounts))
	b.count(attr.PoolAvailable, int64(totals.Available))
	b.count(attr.PoolBlocked, int64(totals.Blocked))
	b.nonZero(attr.PoolNextResetAt, totals.NextResetAt)
	b.nonZero(attr.PoolExhaustsAt, totals.ExhaustsAt)
	return b.record(t, slog.LevelDebug, "pool state")
}

// OfChange gives a blocked or an unblocked entry.
func OfChange(c *quota.Change) slog.Record {
	if c.Ending == nil {
		b := build(attr.EventBlocked)
		b.row(&c.Row)
		return b.record(c.Time, slog.LevelWarn, "account blocked")
	}
	b := build(attr.EventUnblocked)
	b.row(&c.Row)
	b.count(attr.BlockSince, c.Ending.Since)
	b.text(attr.BlockEnd, c.Ending.How)
	b.count(attr.BlockDuration, c.Time.Unix()-c.Ending.Since)
	b.count(attr.BlockRefusals, int64(c.Ending.Refusals))
	return b.record(c.Time, slog.LevelInfo, "account unblocked")
}

func (b *builder) row(r *quota.Row) {
	b.account(r.Account, r.Seat, r.Name, r.Plan)
	b.text(attr.Family, r.Family)
	b.text(attr.State, string(r.State))
	b.bit(attr.Blocked, r.State == quota.Blocked)
	b.bit(attr.Available, r.Available())
	b.nonZero(attr.ObservedAt, r.ObservedAt)
	if block := r.Block; block != nil {
		b.text(attr.BlockReason, block.Reason)
		b.count(attr.BlockSince, block.Since)
		b.nonZero(attr.BlockUntil, block.Until)
		b.text(attr.BlockWindow, block.Window)
		b.count(attr.BlockRefusals, int64(block.Refusals))
	}
	for _, w := range r.Windows {
		keys := attr.Windows[w.Kind]
		b.number(keys.UsedPercent, w.Used)
		b.nonZero(keys.Minutes, w.Minutes)
		b.nonZero(keys.ResetAt, w.ResetAt)
		b.nonZero(keys.ExhaustsAt, w.ExhaustsAt)
	}
}
