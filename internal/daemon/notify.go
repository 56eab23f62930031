package daemon

import (
	"context"
	"sync"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/notify"
)

// Notify gives the service that runs a sink of messages, and hands it each new
// view as a heartbeat's entries.
//
// Delivery's own entries would not do: they stop while Loki is down, and then
// repeat what the lookahead has seen. The view is current whichever of the two
// made it, and is not ready during a backfill.
func (d *Daemon) Notify(sink *notify.Sink) services.Service {
	return services.NewBasicService(nil, func(ctx context.Context) error {
		var sending sync.WaitGroup
		defer sending.Wait()
		sending.Go(func() { sink.Run(ctx) })
		for fed := (*View)(nil); timing.Sleep(ctx, pipeline.PollEvery) == nil; {
			var v *View
			if d.locked(func() { v = d.view }); v == fed || !v.Ready {
				continue
			}
			fed = v
			sink.SetPartial(len(v.Unreadable) > 0)
			for r := range entry.OfSnapshot(&v.Snapshot) {
				_ = sink.Handle(ctx, r) // it never fails
			}
		}
		return nil
	}, nil).WithName("notify")
}
