package metrics

import (
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/quotalog/quotalog/internal/attr"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/tail"
	"github.com/quotalog/quotalog/stages/turn"
)

// series is a metric with a value for each of its keys.
type series struct {
	metric *attr.Metric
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

func (p *points) add(m *attr.Metric, value float64, values ...string) {
	s := series{metric: m}
	copy(s.values[:], values)
	*p = append(*p, point{s, value})
}

func (p *points) flag(m *attr.Metric, on bool, values ...string) {
	value := 0.0
	if on {
		value = 1
	}
	p.add(m, value, values...)
}

// instant adds a time, if it is known.
func (p *points) instant(m *attr.Metric, unix int64, values ...string) {
	if unix != 0 {
		p.add(m, float64(unix), values...)
	}
}

func (p *points) observed(m *attr.Metric, value *float64, values ...string) {
	if value != nil {
		p.add(m, *value, values...)
	}
}

func collect(v *tail.View) (p points) {
	// Halfway through a backlog, the state is days old and would fire alerts.
	if v.Ready {
		p.pool(&v.Snapshot)
		p.failures(v)
	}
	p.health(v)
	return p
}

func (p *points) pool(s *quota.Snapshot) {
	for i := range s.Rows {
		p.row(&s.Rows[i])
	}
	p.add(attr.MetricPoolAccounts, float64(s.Totals.Accounts))
	p.add(attr.MetricPoolAvailable, float64(s.Totals.Available))
	p.add(attr.MetricPoolBlocked, float64(s.Totals.Blocked))
	p.instant(attr.MetricPoolNextResetAt, s.Totals.NextResetAt)
	p.instant(attr.MetricPoolExhaustsAt, s.Totals.ExhaustsAt)
}

func (p *points) row(r *quota.Row) {
	p.flag(attr.MetricLimitReached, r.Reached, r.Account, r.Seat, r.Family)
	p.flag(attr.MetricBlocked, r.State == quota.Blocked, r.Account, r.Seat, r.Family)
	p.flag(attr.MetricAvailable, r.Available(), r.Account, r.Seat, r.Family)
	if r.Block != nil {
		p.instant(attr.MetricBlockedSince, r.Block.Since, r.Account, r.Seat, r.Family, r.Block.Reason)
		p.instant(attr.MetricBlockedUntil, r.Block.Until, r.Account, r.Seat, r.Family)
	}
	for _, w := range r.Windows {
		p.observed(attr.MetricUsedPercent, w.Used, r.Account, r.Seat, r.Family, w.Kind)
		p.instant(attr.MetricResetAt, w.ResetAt, r.Account, r.Seat, r.Family, w.Kind)
		p.instant(attr.MetricExhaustsAt, w.ExhaustsAt, r.Account, r.Seat, r.Family, w.Kind)
	}
	// A counter that starts at 0 lets increase() see the first refusal.
	p.add(attr.MetricFailures, 0, r.Account, r.Seat, r.Family)
	if r.Family == turn.Codex {
		p.add(attr.MetricAccountInfo, 1, r.Account, r.Seat, r.Name, r.Plan)
		p.observed(attr.MetricCreditBalance, r.Balance, r.Account, r.Seat)
	}
}

func (p *points) failures(v *tail.View) {
	for key, refusals := range v.Tally.Refusals {
		p.add(attr.MetricFailures, float64(refusals.Count), key.Account, key.Seat, key.Of)
		for _, w := range refusals.Windows {
			p.observed(attr.MetricFailureUsedPercent, w.Used, key.Account, key.Seat, key.Of, w.Kind)
			if w.ResetAfter != nil {
				p.add(attr.MetricFailureResetAfter, float64(*w.ResetAfter), key.Account, key.Seat, key.Of, w.Kind)
			}
		}
	}
	for key, n := range v.Tally.Errors {
		p.add(attr.MetricErrors, float64(n), key.Account, key.Seat, key.Of)
	}
}

func (p *points) health(v *tail.View) {
	p.add(attr.MetricBytesRead, float64(v.Read.Bytes))
	p.add(attr.MetricLinesRead, float64(v.Read.Lines))
	for reason, n := range v.Tally.Skips {
		p.add(attr.MetricSkipped, float64(n), string(reason))
	}
	for kind, n := range v.Tally.Drift {
		p.add(attr.MetricDrift, float64(n), string(kind))
	}
	if !v.Delivered.IsZero() {
		p.add(attr.MetricLag, max(time.Since(v.Delivered).Seconds(), 0))
	}
	p.add(attr.MetricDelivered, float64(v.Delivery.Delivered))
	p.add(attr.MetricRetried, float64(v.Delivery.Retried))
	p.flag(attr.MetricFailing, v.Delivery.Failing)
	for reason, n := range v.Delivery.Refused {
		p.add(attr.MetricRefused, float64(n), reason)
	}
}
