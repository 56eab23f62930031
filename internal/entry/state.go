package entry

import (
	"iter"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// OfSnapshot gives a state entry for each row, then the pool entry.
func OfSnapshot(s *pool.Snapshot) iter.Seq[slog.Record] {
	return func(yield func(slog.Record) bool) {
		for i := range s.Rows {
			if !yield(OfRow(s.Time, &s.Rows[i])) {
				return
			}
		}
		yield(OfPool(s))
	}
}

// OfRow gives a state entry.
func OfRow(t time.Time, r *pool.Row) slog.Record {
	b := build(field.EventState)
	b.row(r)
	return b.record(t, slog.LevelDebug, "account state")
}

// OfPool gives a pool entry.
func OfPool(s *pool.Snapshot) slog.Record {
	b := build(field.EventPool)
	b.pool(s)
	return b.record(s.Time, slog.LevelDebug, "pool state")
}

func (b *builder) pool(s *pool.Snapshot) {
	totals := &s.Totals
	b.text(field.PoolState, string(totals.State))
	b.count(field.PoolAccounts, int64(totals.Accounts))
	b.count(field.PoolAvailable, int64(totals.Available))
	b.count(field.PoolBlocked, int64(totals.Blocked))
	b.count(field.PoolPaused, int64(totals.Paused))
	b.count(field.PoolBenched, int64(totals.Benched))
	b.bit(field.PoolListed, s.Listed)
	b.nonZero(field.PoolNextResetAt, totals.NextResetAt)
	b.nonZero(field.PoolExhaustsAt, totals.ExhaustsAt)
}

// OfChange gives a blocked or an unblocked entry.
func OfChange(c *pool.Change) slog.Record {
	if c.Ending == nil {
		b := build(field.EventBlocked)
		b.row(&c.Row)
		b.cause(c.Cause)
		return b.record(c.Time, slog.LevelWarn, "account blocked")
	}
	b := build(field.EventUnblocked)
	b.row(&c.Row)
	b.count(field.BlockSince, c.Ending.Since)
	b.text(field.BlockEnd, c.Ending.How)
	b.count(field.BlockDuration, c.Time.Unix()-c.Ending.Since)
	b.count(field.BlockRefusals, int64(c.Ending.Refusals))
	return b.record(c.Time, slog.LevelInfo, "account unblocked")
}

func (b *builder) row(r *pool.Row) {
	b.account(r.Account, r.Seat, r.Name, r.Plan)
	b.text(field.Family, r.Family)
	b.text(field.State, string(r.State))
	b.bit(field.Blocked, r.Blocked())
	b.bit(field.Available, r.Available())
	b.nonZero(field.ObservedAt, r.ObservedAt)
	b.nonZero(field.ReturnsAt, r.ReturnsAt)
	b.nonZero(field.BenchedUntil, r.BenchedUntil)
	if block := r.Block; block != nil {
		b.text(field.BlockReason, block.Reason)
		b.count(field.BlockSince, block.Since)
		b.nonZero(field.BlockUntil, block.Until)
		b.text(field.BlockWindow, block.Window)
		b.count(field.BlockRefusals, int64(block.Refusals))
	}
	for _, w := range r.Windows {
		keys := field.Windows[w.Kind]
		b.number(keys.UsedPercent, w.Used)
		b.nonZero(keys.Minutes, w.Minutes)
		b.nonZero(keys.ResetAt, w.ResetAt)
		b.nonZero(keys.ExhaustsAt, w.ExhaustsAt)
		if w.SizeUSD != 0 {
			b.number(keys.Size, &w.SizeUSD)
		}
	}
}
