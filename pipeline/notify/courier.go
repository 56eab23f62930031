package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/grafana/dskit/backoff"
)

const (
	// News is sent once it has not changed for quietFor, or has waited for gatherFor.
	quietFor, gatherFor = 1200 * time.Millisecond, 2500 * time.Millisecond
	// The rest of a burst that outlasts its first message waits longer, unless it changes the pool's state.
	gatherRestFor = 30 * time.Second
	// stopWithin lets an answer that is on its way arrive, so that the next start does not repeat the message.
	stopWithin = 500 * time.Millisecond
	// idleFor is the sleep of a courier that has nothing to do until the picture changes.
	idleFor = time.Hour
)

var (
	afterFailure = backoff.Config{MinBackoff: 500 * time.Millisecond, MaxBackoff: 30 * time.Second}
	afterRefusal = backoff.Config{MinBackoff: time.Minute, MaxBackoff: 15 * time.Minute}
)

// courier keeps one URL told. Each has a goroutine, so that none waits for another.
type courier struct {
	target
	sink   *Sink
	nudged chan struct{}

	file     positionFile
	position position
	unsaved  bool

	burst              burst
	failures, refusals *backoff.Backoff
	retryAt            time.Time
	givenUp            bool
}

func newCourier(s *Sink, t target) *courier {
	return &courier{target: t, sink: s, nudged: make(chan struct{}, 1), file: positionFileOf(s.config.Dir, &t)}
}

func (c *courier) nudge() {
	select {
	case c.nudged <- struct{}{}:
	default:
	}
}

func (c *courier) report(format string, args ...any) {
	c.sink.config.OnProblem(fmt.Errorf("notify %s: %w", c.name, fmt.Errorf(format, args...)))
}

func (c *courier) run(ctx context.Context) {
	var err error
	if c.position, err = c.file.load(); err != nil {
		c.report("%w; starting as if nothing had been sent", err)
	}
	c.retryAt = time.Now().Add(min(max(time.Until(c.position.NotBefore), 0), maxWait))
	c.failures, c.refusals = backoff.New(ctx, afterFailure), backoff.New(ctx, afterRefusal)

	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	context.AfterFunc(ctx, func() { time.AfterFunc(stopWithin, abandon) })
	for ctx.Err() == nil && !c.givenUp {
		wait := c.step(sending)
		select {
		case <-ctx.Done():
		case <-c.nudged:
		case <-time.After(wait):
		}
	}
}

// step sends a message if one is due, and says when to look again. A retry is
// written afresh, so that it is about the present too.
func (c *courier) step(ctx context.Context) time.Duration {
	p := c.sink.picture()
	// A restart goes on from an older state, and an input that cannot be read may keep it there.
	if !p.current() || p.partial && p.Time.Before(c.position.AsOf) {
		c.burst.end()
		return idleFor
	}
	n := c.position.Told.compare(&p, c.sink.config.Accounts)
	if !n.any() {
		c.burst.end()
		if c.unsaved || !n.after.equal(c.position.Told) {
			c.keep(n.after, p.Time)
		}
		return idleFor
	}
	if wait := max(c.burst.wait(n), time.Until(c.retryAt)); wait > 0 {
		return wait
	}
	if failed := c.post(ctx, c.sink.config.Transport, newMessage(p, n, c.sink.config.now())); failed == nil {
		c.burst.end()
		c.failures.Reset()
		c.refusals.Reset()
		c.keep(n.after, p.Time)
	} else if ctx.Err() == nil {
		c.putOff(failed)
	}
	return 0
}

func (c *courier) putOff(f *failure) {
	if c.givenUp = f.status != 0 && f.status == c.final; c.givenUp {
		c.report("%w; nothing more is sent to it until the next start", f)
		return
	}
	c.report("%w; trying again", f)
	pauses := c.failures
	if f.refused() {
		pauses = c.refusals
	}
	c.retryAt = time.Now().Add(max(f.wait, pauses.NextDelay()))
	if f.wait > 0 {
		c.position.NotBefore = time.Now().Add(f.wait)
		c.save()
	}
}

func (c *courier) keep(t told, asOf time.Time) {
	c.position.Told, c.position.AsOf = t, asOf
	c.save()
}

// save goes on after a failure: a stale position only means a repeat after a restart.
func (c *courier) save() {
	err := c.file.save(c.position)
	if err != nil && !c.unsaved {
		c.report("cannot save its position, so a restart may repeat a message: %w", err)
	}
	c.unsaved = err != nil
}

// burst gathers changes that follow each other closely.
type burst struct {
	latest told
	// began is zero while there is no news. changed outlasts it.
	began, changed time.Time
	// isRest says that these changes go on from those of the last message.
	isRest bool
}

// wait says how much longer the news should be held for more to join it.
func (b *burst) wait(n news) time.Duration {
	now := time.Now()
	if b.began.IsZero() {
		b.began, b.isRest, b.changed = now, now.Sub(b.changed) < quietFor, now
	}
	if !n.after.equal(b.latest) {
		b.latest, b.changed = n.after, now
	}
	limit := gatherFor
	if b.isRest && n.was == "" {
		limit = gatherRestFor
	}
	return min(quietFor-now.Sub(b.changed), limit-now.Sub(b.began))
}

func (b *burst) end() { b.began = time.Time{} }
