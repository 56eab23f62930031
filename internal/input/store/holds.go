package store

import (
	"context"
	"time"

	"github.com/quotalog/quotalog/pipeline/source"
)

// UnexplainedHolds gives the times of the refusals for which codex-lb still
// holds an account at a time, although its readings show no full window. Only
// upstream's own answer, in the archive, can say more about those.
func UnexplainedHolds(ctx context.Context, loc Location, at time.Time) (refusals []time.Time, err error) {
	err = loc.view(ctx, func(q queries) error {
		refusals = nil
		return q.each(func(r row) { refusals = append(refusals, time.Unix(r.int(0), 0)) },
			`select blocked_at from accounts a where blocked_at is not null and reset_at > cast($1 as bigint) and 100 > (
				select coalesce(max(used_percent), 0) from (
					select used_percent from usage_history where account_id = a.id order by recorded_at desc limit 2) latest)`, at.Unix())
	})
	return refusals, err
}

// LastStamp gives the newest stamp that is believed, or zero.
func LastStamp(ctx context.Context, loc Location) (time.Time, error) {
	var all span
	err := loc.view(ctx, func(q queries) (err error) {
		all, err = spanOf(q, never, instantOf(source.Horizon(time.Now())))
		return err
	})
	return all.last.time(), err
}
