package stages

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// maxRoutes bounds a minute's entries. Past it, new callers share one for each account.
const maxRoutes = 5000

var usageState = state.Declare[usageMinute]("usage", 1)

// usageMinute adds up the requests of the minute that ends at End.
type usageMinute struct {
	End    time.Time     `json:"end,omitzero"`
	Routes []*pool.Usage `json:"routes,omitempty"`
	Names  pool.Callers  `json:"names,omitzero"`
	index  map[pool.Route]*pool.Usage
}

// Usage adds a [pool.Usage] for each minute, account, API key, client and model
// that had requests, if the sink takes level DEBUG. Only the store tells of requests.
func Usage(opts Options) pipeline.Stage {
	m := usageState.In(opts.State)
	return pipeline.Named("usage", onDated(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		if len(m.Routes) > 0 && (passed(m.End, value, at) || ends(value)) {
			if err := m.flush(ctx, next); err != nil {
				return err
			}
		}
		switch v := value.(type) {
		case *turn.Turn:
			if v.Usage != nil && next.Enabled(ctx, slog.LevelDebug) {
				m.of(pool.RouteOf(v), v.Time).AddAttempt(v.Usage)
			}
		case *pool.Loss:
			if next.Enabled(ctx, slog.LevelDebug) {
				m.of(v.Route, v.Time).AddLoss()
			}
		}
		return next.Pass(ctx, at, value)
	}), after("settle")...)
}

// identity leaves out what merely describes a route, and can change within a minute.
func identity(r pool.Route) pool.Route {
	r.KeyName, r.Name, r.Plan = "", "", ""
	return r
}

// of finds or adds a route's counts.
func (m *usageMinute) of(route pool.Route, at time.Time) *pool.Usage {
	if len(m.Routes) == 0 {
		// A minute that has had its entries gets no more, so a late request counts in the next.
		m.End = timing.Later(quota.NextMinute(at), m.End.Add(time.Minute))
	}
	if m.index == nil {
		m.index = map[pool.Route]*pool.Usage{}
		for _, u := range m.Routes {
			m.index[identity(u.Route)] = u
		}
	}
	route.Caller = m.Names.Admit(route.Caller)
	u := m.index[identity(route)]
	if u == nil && len(m.Routes) >= maxRoutes {
		route.Caller = pool.Caller{KeyID: field.Overflow, Client: field.Overflow, Model: field.Overflow}
		u = m.index[identity(route)]
	}
	if u == nil {
		u = &pool.Usage{Route: route}
		m.Routes, m.index[identity(route)] = append(m.Routes, u), u
	}
	return u
}

func (m *usageMinute) flush(ctx context.Context, next typed.Next) error {
	routes := m.Routes
	m.Routes, m.Names = nil, pool.Callers{}
	clear(m.index)
	for _, u := range routes {
		if u.Time = m.End; u.Counts != (pool.Counts{}) {
			if err := next.Pass(ctx, u.Time, u); err != nil {
				return err
			}
		}
	}
	return nil
}
