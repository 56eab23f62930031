// Package loki is the sink that pushes entries to Grafana Loki.
//
// It uses loki-client-go's settings and wire types, but keeps track of every
// entry: when [Sink.Flush] returns nil, Loki has answered for them all. The
// same entry always gives the same bytes, and one that Loki has is not sent again.
package loki

import (
	"bytes"
	"context"
	"log/slog"
	"sync"

	"github.com/quotalog/quotalog/pipeline"
)

// A batch goes to an idle pusher from minBatch bytes on. At maxBatch, Handle waits for it.
const minBatch, maxBatch = 256 << 10, 6 << 20

// Sink is a [slog.Handler] that batches entries. It drops any other record.
// Full batches are pushed in the background, and Flush pushes the rest.
type Sink struct {
	*batcher
	json slog.Handler
}

// batcher is what a sink shares with those derived from it.
type batcher struct {
	// pusher is used by one goroutine at a time: the delivery's, while there is one. Only its counts are shared.
	pusher *pusher

	mu   sync.Mutex
	line bytes.Buffer
	// batch has the new entries by kind. It takes turns with spare, which the delivery has.
	batch, spare map[string][]item
	size         int
	delivery     *delivery
	// early has the entries from a version 1 state that wait for Loki's clock.
	early []item
}

// delivery is the push of one batch in the background.
type delivery struct {
	starter context.Context
	cancel  context.CancelFunc
	done    chan error
}

// New checks a configuration and gives its sink. It does not contact Loki.
func New(config Config) (*Sink, error) {
	u, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	httpClient, err := config.httpClient(u)
	if err != nil {
		return nil, err
	}
	b := &batcher{
		pusher: newPusher(&config, &client{config: &config, url: u, http: httpClient}),
		batch:  map[string][]item{}, spare: map[string][]item{},
	}
	return &Sink{b, pipeline.JSON(&b.line)}, nil
}

// Enabled implements [slog.Handler].
func (s *Sink) Enabled(ctx context.Context, level slog.Level) bool { return s.json.Enabled(ctx, level) }

// WithAttrs implements [slog.Handler].
func (s *Sink) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &Sink{s.batcher, s.json.WithAttrs(attrs)}
}

// WithGroup implements [slog.Handler].
func (s *Sink) WithGroup(name string) slog.Handler { return &Sink{s.batcher, s.json.WithGroup(name)} }

// Handle implements [slog.Handler]. An error may be that of an earlier batch,
// whose entries still wait, as this one does.
func (s *Sink) Handle(ctx context.Context, r slog.Record) error {
	i := itemOf(r)
	if i.Event == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pusher.config.expired(i.Time) {
		s.pusher.refuse(pastMaxAge, 1)
		return nil
	}
	s.line.Reset()
	if err := s.json.Handle(ctx, r); err != nil {
		return err
	}
	i.Line = string(bytes.TrimSuffix(s.line.Bytes(), []byte("\n")))
	s.add(i)
	underWay := s.delivery != nil && len(s.delivery.done) == 0
	if s.size < minBatch || s.size < maxBatch && underWay {
		return nil
	}
	if err := s.await(ctx); err != nil {
		return err
	}
	s.dispatch(ctx)
	return nil
}

// Flush pushes every entry that waits. After an error those that were not
// answered for still wait. Entries that Loki refuses for good are no error
// here: see [Stats.Err].
func (s *Sink) Flush(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.await(ctx); err != nil {
		return err
	}
	s.releaseEarly()
	c := s.pusher
	if err := c.deliver(ctx, s.take(), true); err != nil {
		return err
	}
	if !c.config.expired(c.newest.Add(-c.config.MaxAge / 2)) {
		c.firstStart.Store(false) // well past the edge of MaxAge
	}
	return nil
}

func (b *batcher) add(i item) {
	b.batch[i.Event] = append(b.batch[i.Event], i)
	b.size += i.size()
}

// take gives the batch, and starts another.
func (b *batcher) take() map[string][]item {
	b.batch, b.spare, b.size = b.spare, b.batch, 0
	return b.spare
}

// dispatch starts a delivery with the batch.
func (b *batcher) dispatch(starter context.Context) {
	ctx, cancel := context.WithCancel(starter)
	t, batch := &delivery{starter, cancel, make(chan error, 1)}, b.take()
	b.delivery = t
	go func() {
		defer cancel()
		t.done <- b.pusher.deliver(ctx, batch, false)
	}()
}

// await waits for the delivery, if there is one, and gives its error.
func (b *batcher) await(ctx context.Context) error {
	t := b.delivery
	if t == nil {
		return nil
	}
	b.delivery = nil
	defer context.AfterFunc(ctx, t.cancel)()
	err := <-t.done
	if ctx.Err() == nil && t.starter.Err() != nil {
		// The call that started the delivery is over, which is no failure of Loki's.
		return b.pusher.deliver(ctx, nil, false)
	}
	return err
}
