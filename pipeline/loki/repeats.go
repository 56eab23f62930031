package loki

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
)

const (
	// ingesterReach is how far back a query sees what Loki has not flushed yet: 2h41m, less a margin.
	ingesterReach = 150 * time.Minute
	// askEvery is the pause between queries while Loki may still be flushing.
	askEvery = 5 * time.Second
	// lookAhead is how far a query reaches past its entries where Loki has had none.
	lookAhead = 24 * time.Hour
	// lead starts a query early: Loki leaves out a chunk that ends just where the query starts.
	lead = time.Millisecond
	// restAfterFailure keeps failing queries from slowing the pushes.
	restAfterFailure = time.Minute
)

// repeats asks Loki which entries it has already. Loki folds a repeat only
// within one stream, and a repeat that comes late cannot go to that stream.
type repeats struct {
	client  *client
	started time.Time
	// empty has, by kind, the last span in which Loki was found to have nothing.
	empty map[string]span
	// askedAt is when all that waits was last checked.
	askedAt   time.Time
	restUntil time.Time
	pushOnly  bool
}

type span struct{ from, until time.Time }

// digest stands for a line, in a fraction of its memory.
type digest [sha256.Size]byte

func digestOf(line string) digest { return sha256.Sum256([]byte(line)) }

// drop removes the items that Loki has. They are of one kind, in time order.
// If Loki does not tell, all stay: a repeat is better than a loss.
func (r *repeats) drop(ctx context.Context, items []item) []item {
	// A fresh entry cannot be from an earlier run, and another writer's copy lands in the same stream.
	fresh := time.Now().Add(-turn)
	if r.started.After(fresh) {
		fresh = r.started
	}
	old := items[:countBefore(items, fresh)]
	if len(old) == 0 || r.pushOnly || time.Now().Before(r.restUntil) {
		return items
	}
	has, err := r.fetch(ctx, old[0].Event, span{old[0].Time, old[len(old)-1].Time.Add(time.Nanosecond)}, fresh)
	if err != nil && ctx.Err() == nil {
		r.pushOnly, r.restUntil = errors.Is(err, errPushOnly), time.Now().Add(restAfterFailure)
	}
	if len(has) == 0 {
		return items
	}
	return slices.DeleteFunc(items, func(i item) bool { return has[digestOf(i.Line)] })
}

// fetch gives the lines that Loki has in a span, as far as it got.
func (r *repeats) fetch(ctx context.Context, event string, want span, fresh time.Time) (map[digest]bool, error) {
	empty, wasEmpty := r.empty[event]
	if wasEmpty && !want.from.Before(empty.from) && !want.until.After(empty.until) {
		return nil, nil
	}
	delete(r.empty, event)
	reach := want.until
	if wasEmpty {
		reach = timing.Earlier(reach.Add(lookAhead), fresh)
	}
	has := map[digest]bool{}
	for from := want.from.Add(-lead); from.Before(want.until); {
		// Loki refuses a query over 30 days.
		until := timing.Earlier(from.Add(7*lookAhead), reach)
		lines, last, err := r.client.lines(ctx, event, from, until)
		if err != nil {
			return has, err
		}
		for _, line := range lines {
			has[digestOf(line)] = true
		}
		switch {
		case len(lines) < pageSize:
			from = until
		case last.Add(-lead).After(from):
			from = last.Add(-lead) // the page may end among entries of one time
		default:
			from = last.Add(time.Nanosecond)
		}
		if len(has) == 0 {
			r.empty[event] = span{want.from, until}
		}
	}
	return has, nil
}

// doubt reports whether Loki may have an entry of this time from an earlier
// run, and not show it yet; and if so, when to ask again.
func (r *repeats) doubt(t time.Time) (askAt time.Time, doubtful bool) {
	shown := r.started.Add(r.client.config.FlushWait)
	if r.pushOnly || !r.askedAt.Before(shown) || time.Since(t) < ingesterReach {
		return askAt, false
	}
	return timing.Earlier(r.askedAt.Add(askEvery), shown), true
}

// forget makes the next drops ask anew.
func (r *repeats) forget() {
	clear(r.empty)
	r.askedAt, r.restUntil = time.Now(), time.Time{}
}
