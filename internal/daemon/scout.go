package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/pipeline/skip"
)

// stallAfter is how long the courier may stand still before the scout sets out.
const stallAfter = time.Second

// scoutIfStalled keeps the view current for as long as the courier is behind.
// The scout delivers nothing, and leaves reporting problems to the courier.
func (t *Tail) scoutIfStalled(ctx context.Context) error {
	var behind bool
	t.locked(func() {
		t.behind = !t.movedAt.IsZero() && time.Since(t.movedAt) > stallAfter
		behind = t.behind
	})
	if !behind {
		return nil
	}
	t.starting.Lock()
	l, err := t.newLane(t.origin, slog.DiscardHandler, func(skip.Notice) {}, func(error) {})
	t.starting.Unlock()
	if err != nil {
		return err
	}
	defer l.watcher.Close()
	for behind && pause(ctx, pollEvery) {
		changed, err := l.round(ctx)
		if ctx.Err() == nil && err != nil {
			return err
		}
		var v *View
		if changed && l.caughtUp && err == nil {
			v = l.view()
		}
		t.locked(func() {
			if behind = t.behind; behind && v != nil {
				t.show(v)
			}
		})
	}
	return nil
}
