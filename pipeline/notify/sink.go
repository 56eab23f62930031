// Package notify is a sink that sends a short message to Slack, Discord,
// Telegram, ntfy or a JSON webhook when the pool changes or an account needs a login.
//
// It keeps no queue. Entries keep one picture of the present up to date, each
// URL remembers what it was last told, and a message is the difference. So
// history, repeated entries and changes that cancel out send nothing.
package notify

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// Sink is a [slog.Handler] for entries. It sends only while [Sink.Run] runs,
// and once a heartbeat has shown it the whole pool.
type Sink struct {
	config  Config
	senders []*sender
	partial atomic.Bool

	mu      sync.Mutex
	present picture
	// heartbeat collects state entries until the pool entry that ends them.
	heartbeat []pool.Row
}

// New checks the URLs, and sends nothing. No error of this package holds a part of a URL.
func New(config Config) (*Sink, error) {
	targets, err := config.targets()
	if err != nil {
		return nil, err
	}
	s := &Sink{config: config.withDefaults()}
	for _, t := range targets {
		s.senders = append(s.senders, newSender(s, t))
	}
	return s, nil
}

// Run sends messages until ctx ends. Call it once.
func (s *Sink) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, to := range s.senders {
		all.Go(func() { to.run(ctx) })
	}
	all.Wait()
}

// Result is how a test message fared.
type Result struct {
	// Name tells the URL by its place in the list and its service, as in "URL 2 (ntfy)".
	Name string
	Err  error
}

// Test tries once to send a test message to each URL. It moves no position.
func (s *Sink) Test(ctx context.Context) []Result {
	results := make([]Result, len(s.senders))
	var all sync.WaitGroup
	for i, to := range s.senders {
		all.Go(func() {
			results[i].Name = to.name
			if failed := to.post(ctx, s.config.Transport, testMessage(s.config.now())); failed != nil {
				results[i].Err = failed
			}
		})
	}
	all.Wait()
	return results
}

// SetPartial says whether some input cannot be read. Messages then warn that they may be wrong.
func (s *Sink) SetPartial(partial bool) { s.partial.Store(partial) }

// Enabled is true at every level, since heartbeats are DEBUG.
func (s *Sink) Enabled(context.Context, slog.Level) bool { return true }

// WithAttrs gives the same sink: a message has no place for attributes.
func (s *Sink) WithAttrs([]slog.Attr) slog.Handler { return s }

// WithGroup gives the same sink.
func (s *Sink) WithGroup(string) slog.Handler { return s }

// Handle brings the picture up to date. It never waits for a webhook, and never fails.
func (s *Sink) Handle(_ context.Context, r slog.Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch entry.Event(r) {
	case field.EventState:
		s.heartbeat = append(s.heartbeat, rowOf(r))
		return nil
	case field.EventPool:
		s.present = picture{whole: true, Snapshot: pool.Snapshot{Rows: s.heartbeat}}
		s.heartbeat = nil
		s.present.setPool(r)
	case field.EventPoolChange:
		s.present.setPool(r)
	case field.EventBlocked, field.EventUnblocked:
		s.present.setRow(rowOf(r))
	default:
		return nil
	}
	if r.Time.After(s.present.Time) {
		s.present.Time = r.Time
	}
	for _, to := range s.senders {
		to.wake()
	}
	return nil
}

func (s *Sink) picture() picture {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.present
	p.partial = s.partial.Load()
	return p
}
