package stages

import (
	"cmp"
	"context"
	"time"

	"github.com/quotalog/quotalog/internal/quota/forecast"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

var forecastState = state.Declare[forecast.Model]("forecast", 1)

// Forecast learns what each window holds and when demand comes. It gives a
// [pool.Change] its cause, and a [pool.Snapshot] its sizes, its forecasts and
// the pool's state. It adds a [pool.HealthChange] when that state changes.
func Forecast(opts Options) pipeline.Stage {
	model, health := forecastState.In(opts.State), healthState.In(opts.State)
	return pipeline.Named("forecast", onDated(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		for !health.Due.IsZero() && passed(health.Due, value, at) {
			if change := health.check(model); change != nil {
				if err := next.Pass(ctx, change.Time, change); err != nil {
					return err
				}
			}
		}
		switch v := value.(type) {
		case *turn.Turn:
			if model.Turn(v) && health.Due.IsZero() {
				health.checkAfter(at)
			}
		case *pool.Loss:
			if model.Loss(v); v.ForWantOfAccount() {
				health.Failed++
			}
		case *pool.Shift:
			model.Shift(v)
			health.checkBy(v.Time)
		case *pool.Change:
			if v.Ending == nil {
				v.Cause = model.Cause(&v.Row, v.Time.Unix())
			}
		case *pool.Snapshot:
			annotate(v, model, *health)
		}
		return next.Pass(ctx, at, value)
	}), after("settle")...)
}

func annotate(s *pool.Snapshot, model *forecast.Model, h health) {
	model.Annotate(s)
	if !h.Due.IsZero() && !h.Due.After(s.Time) {
		h.check(model)
	}
	if t := &s.Totals; t.Accounts > 0 { // a state from before the model has no health
		t.State = cmp.Or(h.State, stateOf(*t, isLow(*t), false))
	}
}

// Pool says who is blocked, as of the newest record that a chain with this
// state has had, just as a heartbeat would. Call it while no record is being handled.
func Pool(s *State) pool.Snapshot {
	snapshot := trackState.In(s).Snapshot()
	annotate(&snapshot, forecastState.In(s), *healthState.In(s))
	return snapshot
}
