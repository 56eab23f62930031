package metrics

import (
	"github.com/quotalog/quotalog/internal/daemon/tally"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

var callerKeys = []string{field.KeyID, field.KeyName, field.Client, field.Model}

// The instruments that describe demand, and how the pool bears it.
var (
	WindowSize         = gauge("codexlb.rate_limit.size_usd", "What a whole window holds, in codex-lb's estimate of cost.", field.AccountID, field.Seat, field.Family, Window)
	PoolState          = gauge("codexlb.pool.state", "1 for the pool's current state, and 0 for the others.", field.PoolState)
	PoolFailedRequests = counter("codexlb.pool.failed_requests", "Requests that failed for want of an account.")

	UsageRequests     = counter("codexlb.usage.requests", "Requests, failed ones included.", callerKeys...)
	UsageFailed       = counter("codexlb.usage.failed", "Those whose client got an error.", callerKeys...)
	UsageInputTokens  = counter("codexlb.usage.input_tokens", "Their input tokens.", callerKeys...)
	UsageCachedTokens = counter("codexlb.usage.cached_tokens", "Those of the input tokens that were cached.", callerKeys...)
	UsageOutputTokens = counter("codexlb.usage.output_tokens", "Their output tokens.", callerKeys...)
	UsageCost         = counter("codexlb.usage.cost_usd", "Their cost in dollars, as codex-lb estimates it.", callerKeys...)
)

func (p *points) usage(s *pool.Snapshot, t *tally.Tally) {
	for _, r := range s.Rows {
		for _, w := range r.Windows {
			if w.SizeUSD != 0 {
				p.add(WindowSize, w.SizeUSD, r.Account, r.Seat, r.Family, w.Kind)
			}
		}
	}
	for _, state := range pool.Healths {
		p.flag(PoolState, state == s.Totals.State, string(state))
	}
	p.add(PoolFailedRequests, float64(t.Unserved()))
	for caller, c := range t.Usage {
		by := []string{caller.KeyID, caller.KeyName, caller.Client, caller.Model}
		p.add(UsageRequests, float64(c.Requests), by...)
		p.add(UsageFailed, float64(c.Failed), by...)
		p.add(UsageInputTokens, float64(c.InputTokens), by...)
		p.add(UsageCachedTokens, float64(c.CachedTokens), by...)
		p.add(UsageOutputTokens, float64(c.OutputTokens), by...)
		p.add(UsageCost, c.CostUSD, by...)
	}
}
