package tail

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/skip"
)

// stallAfter is how long the courier may stand still before the scout sets out.
const stallAfter = time.Second

// scoutIfStalled keeps the view current for as long as the courier is behind.
// The scout delivers nothing, and leaves reporting problems to the courier.
func (t *Tail) scoutIfStalled(ctx context.Context) (err error) {
	var l *lane
	t.locked(func() {
		if t.behind = !t.movedAt.IsZero() && time.Since(t.movedAt) > stallAfter; t.behind {
			l, err = t.newLane(t.origin, slog.DiscardHandler, func(skip.Notice) {}, func(error) {})
		}
	})
	if l == nil {
		return err
	}
	defer l.watcher.Close()
	for needed := true; needed && err == nil; needed = needed && pause(ctx, pollEvery) {
		var changed bool
		changed, err = l.round(ctx)
		t.locked(func() {
			if needed = t.behind; needed && changed && l.caughtUp && err == nil {
				t.view = l.view()
			}
		})
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
