package metrics

import (
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// series is a metric with a value for each of its keys.
type series struct {
	metric *Instrument
	values [4]string
}

func (s series) attributes() attribute.Set {
	var list []attribute.KeyValue
	for i, key := range s.metric.Keys {
		if s.values[i] != "" {
			list = append(list, attribute.String(key, s.values[i]))
		}
	}
	return attribute.NewSet(list...)
}

type point struct {
	series
	value float64
}

type points []point

func (p *points) add(m *Instrument, value float64, values ...string) {
	s := series{metric: m}
	copy(s.values[:], values)
	*p = append(*p, point{s, value})
}

func (p *points) flag(m *Instrument, on bool, values ...string) {
	value := 0.0
	if on {
		value = 1
	}
	p.add(m, value, values...)
}

// instant adds a time, if it is known.
func (p *points) instant(m *Instrument, unix int64, values ...string) {
	if unix != 0 {
		p.add(m, float64(unix), values...)
	}
}

func (p *points) observed(m *Instrument, value *float64, values ...string) {
	if value != nil {
		p.add(m, *value, values...)
	}
}

func collect(v *daemon.View) (p points) {
	// Halfway through a backlog, the state is days old and would fire alerts.
	if v.Ready {
		p.pool(&v.Snapshot)
		p.failures(v)
		p.usage(&v.Snapshot, &v.Tally)
	}
	p.health(v)
	return p
}

func (p *points) pool(s *pool.Snapshot) {
	for i := range s.Rows {
		p.row(&s.Rows[i])
	}
	p.add(PoolAccounts, float64(s.Totals.Accounts))
	p.add(PoolAvailable, float64(s.Totals.Available))
	p.add(PoolBlocked, float64(s.Totals.Blocked))
	p.add(PoolPaused, float64(s.Totals.Paused))
	p.add(PoolBenched, float64(s.Totals.Benched))
	p.flag(PoolListed, s.Listed)
	p.instant(PoolNextResetAt, s.Totals.NextResetAt)
	p.instant(PoolExhaustsAt, s.Totals.ExhaustsAt)
}

func (p *points) row(r *pool.Row) {
	p.flag(LimitReached, r.Reached, r.Account, r.Seat, r.Family)
	p.flag(Blocked, r.Blocked(), r.Account, r.Seat, r.Family)
	p.flag(Available, r.Available(), r.Account, r.Seat, r.Family)
	p.add(State, 1, r.Account, r.Seat, r.Family, string(r.State))
	p.instant(ReturnsAt, r.ReturnsAt, r.Account, r.Seat, r.Family)
	if r.Block != nil {
		p.instant(BlockedSince, r.Block.Since, r.Account, r.Seat, r.Family, r.Block.Reason)
		p.instant(BlockedUntil, r.Block.Until, r.Account, r.Seat, r.Family)
	}
	for _, w := range r.Windows {
		p.observed(UsedPercent, w.Used, r.Account, r.Seat, r.Family, w.Kind)
		p.instant(ResetAt, w.ResetAt, r.Account, r.Seat, r.Family, w.Kind)
		p.instant(ExhaustsAt, w.ExhaustsAt, r.Account, r.Seat, r.Family, w.Kind)
	}
	// A counter that starts at 0 lets increase() see the first refusal.
	p.add(Failures, 0, r.Account, r.Seat, r.Family)
	if r.Family == turn.Codex {
		p.add(AccountInfo, 1, r.Account, r.Seat, r.Name, r.Plan)
		p.instant(BenchedUntil, r.BenchedUntil, r.Account, r.Seat)
		p.observed(CreditBalance, r.Balance, r.Account, r.Seat)
	}
}

func (p *points) failures(v *daemon.View) {
	for key, refusals := range v.Tally.Refusals {
		p.add(Failures, float64(refusals.Count), key.Account, key.Seat, key.Of)
		for _, w := range refusals.Windows {
			p.observed(FailureUsedPercent, w.Used, key.Account, key.Seat, key.Of, w.Kind)
			if w.ResetAfter != nil {
				p.add(FailureResetAfter, float64(*w.ResetAfter), key.Account, key.Seat, key.Of, w.Kind)
			}
		}
	}
	for key, n := range v.Tally.Errors {
		p.add(Errors, float64(n), key.Account, key.Seat, key.Of)
	}
}

func (p *points) health(v *daemon.View) {
	p.add(BytesRead, float64(v.Read.Bytes))
	p.add(LinesRead, float64(v.Read.Lines))
	p.add(RowsRead, float64(v.Read.Rows))
	p.add(Unreadable, float64(len(v.Unreadable)))
	for _, flow := range v.Flows {
		p.add(StageIn, float64(flow.In), flow.Stage)
		p.add(StageOut, float64(flow.Out), flow.Stage)
	}
	for reason, n := range v.Tally.Skips {
		p.add(Skipped, float64(n), string(reason))
	}
	for kind, n := range v.Tally.Drift {
		p.add(Drift, float64(n), string(kind))
	}
	if !v.Delivered.IsZero() {
		p.add(Lag, max(time.Since(v.Delivered).Seconds(), 0))
	}
	p.add(Delivered, float64(v.Delivery.Delivered))
	p.add(Retried, float64(v.Delivery.Retried))
	p.flag(Failing, v.Delivery.Failing)
	for reason, n := range v.Delivery.Refused {
		p.add(Refused, float64(n), reason)
	}
}
