package entry

import (
	"log/slog"
	"math"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// OfHealthChange gives a pool_change entry.
func OfHealthChange(c *pool.HealthChange) slog.Record {
	b := build(field.EventPoolChange)
	b.pool(&c.Snapshot)
	if c.Was != "" {
		b.text(field.PoolWas, string(c.Was))
		b.count(field.PoolWasSeconds, c.WasSeconds)
		b.count(field.PoolFailedRequests, c.FailedRequests)
	}
	level := slog.LevelWarn
	switch c.Totals.State {
	case pool.Healthy:
		level = slog.LevelInfo
	case pool.Empty:
		level = slog.LevelError
	}
	return b.record(c.Time, level, "pool changed")
}

// OfUsage gives a usage entry.
func OfUsage(u *pool.Usage) slog.Record {
	b := build(field.EventUsage)
	b.account(u.Account, u.Seat, u.Name, u.Plan)
	b.text(field.KeyID, u.KeyID)
	b.text(field.KeyName, u.KeyName)
	b.text(field.Client, u.Client)
	b.text(field.Model, u.Model)
	b.count(field.UsageRequests, u.Requests)
	b.count(field.UsageFailed, u.Failed)
	b.count(field.UsageInputTokens, u.InputTokens)
	b.count(field.UsageCachedTokens, u.CachedTokens)
	b.count(field.UsageOutputTokens, u.OutputTokens)
	b.number(field.UsageCost, new(math.Round(u.CostUSD*1e9)/1e9)) // without the noise of adding floats
	return b.record(u.Time, slog.LevelDebug, "usage")
}

func (b *builder) cause(c *pool.Cause) {
	if c == nil {
		return
	}
	if c.TopKey != "" {
		b.text(field.BlockTopKey, c.TopKey)
		b.number(field.BlockTopKeyPercent, &c.TopKeyPercent)
	}
	b.text(field.BlockTopModel, c.TopModel)
	b.number(field.BlockOutsidePercent, c.OutsidePercent)
}
