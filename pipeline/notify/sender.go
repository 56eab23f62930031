package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/grafana/dskit/backoff"

	"github.com/quotalog/quotalog/internal/timing"
)

const (
	// News is sent once it has not changed for quietFor, or has waited for gatherFor.
	quietFor, gatherFor = 1200 * time.Millisecond, 2500 * time.Millisecond
	// The rest of a burst that outlasts its first message waits longer, unless it changes the pool's state.
	gatherRestFor = 30 * time.Second
	// stopWithin lets an answer that is on its way arrive, so that the next start does not repeat the message.
	stopWithin = 500 * time.Millisecond
	// idleFor is the sleep of a sender that has nothing to do until the picture changes.
	idleFor = time.Hour
)

var (
	afterFailure = backoff.Config{MinBackoff: 500 * time.Millisecond, MaxBackoff: 30 * time.Second}
	afterRefusal = backoff.Config{MinBackoff: time.Minute, MaxBackoff: 15 * time.Minute}
)

// sender sends the messages of one URL. Each has a goroutine, so that none waits for another.
type sender struct {
	target
	sink  *Sink
	woken chan struct{}

	file     positionFile
	position position
	unsaved  bool

	burst              burst
	outages            outages
	failures, refusals *backoff.Backoff
	retryAt            time.Time
	givenUp            bool
}

func newSender(s *Sink, t target) *sender {
	return &sender{target: t, sink: s, woken: make(chan struct{}, 1), file: positionFileOf(s.config.Dir, &t)}
}

func (s *sender) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (s *sender) report(format string, args ...any) {
	s.sink.config.OnProblem(fmt.Errorf("notify %s: %w", s.name, fmt.Errorf(format, args...)))
}

func (s *sender) run(ctx context.Context) {
	var err error
	if s.position, err = s.file.load(); err != nil {
		s.report("%w; starting as if nothing had been sent", err)
	}
	s.retryAt = time.Now().Add(min(max(time.Until(s.position.NotBefore), 0), maxWait))
	s.failures, s.refusals = backoff.New(ctx, afterFailure), backoff.New(ctx, afterRefusal)

	sending, abandon := timing.Linger(ctx, stopWithin)
	defer abandon()
	for ctx.Err() == nil && !s.givenUp {
		wait := s.step(sending)
		select {
		case <-ctx.Done():
		case <-s.woken:
		case <-time.After(wait):
		}
	}
}

// step sends a message if one is due, and says when to look again. A retry is
// written afresh, so that it is about the present too.
func (s *sender) step(ctx context.Context) time.Duration {
	p := s.sink.picture()
	// A restart goes on from an older state, and an input that cannot be read may keep it there.
	if !p.current() || p.partial && p.Time.Before(s.position.AsOf) {
		s.burst.end()
		return idleFor
	}
	compared := p
	if s.outages.mutes(p.Totals, time.Now()) {
		compared.Totals.State = "" // a state that is not known is no news
	}
	n := s.position.Told.compare(&compared, s.sink.config.Accounts)
	if !n.any() {
		s.burst.end()
		if s.unsaved || !n.after.equal(s.position.Told) {
			s.keep(n.after, p.Time)
		}
		return idleFor
	}
	if wait := max(s.burst.wait(n), time.Until(s.retryAt)); wait > 0 {
		return wait
	}
	if failed := s.post(ctx, s.sink.config.Transport, newMessage(p, n, s.sink.config.now())); failed == nil {
		s.burst.end()
		s.failures.Reset()
		s.refusals.Reset()
		s.keep(n.after, p.Time)
	} else if ctx.Err() == nil {
		s.retryLater(failed)
	}
	return 0
}

func (s *sender) retryLater(f *failure) {
	if s.givenUp = f.status != 0 && f.status == s.final; s.givenUp {
		s.report("%w; nothing more is sent to it until the next start", f)
		return
	}
	s.report("%w; trying again", f)
	pauses := s.failures
	if f.refused() {
		pauses = s.refusals
	}
	s.retryAt = time.Now().Add(max(f.wait, pauses.NextDelay()))
	if f.wait > 0 {
		s.position.NotBefore = time.Now().Add(f.wait)
		s.save()
	}
}

func (s *sender) keep(t told, asOf time.Time) {
	s.position.Told, s.position.AsOf = t, asOf
	s.save()
}

// save goes on after a failure: a stale position only means a repeat after a restart.
func (s *sender) save() {
	err := s.file.save(s.position)
	if err != nil && !s.unsaved {
		s.report("cannot save its position, so a restart may repeat a message: %w", err)
	}
	s.unsaved = err != nil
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
