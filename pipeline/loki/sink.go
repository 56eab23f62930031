// Package loki is the sink that pushes entries to Grafana Loki.
//
// It uses loki-client-go's settings and wire types, but posts synchronously:
// when [Sink.Flush] returns nil, Loki has answered for every entry. The same
// entry always gives the same bytes, so Loki folds repeats.
package loki

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/quotalog/quotalog/pipeline"
)

// Sink is a [slog.Handler] that batches entries. It drops any other record.
// Handle pushes when a batch is full, and Flush pushes the rest.
type Sink struct {
	*queue
	json slog.Handler
}

// queue is what a sink shares with those derived from it.
type queue struct {
	config Config
	url    *url.URL
	client *http.Client
	stats  counters

	mu      sync.Mutex
	line    bytes.Buffer
	streams map[stream][]item
	size    int
	// early holds the entries that Loki will take once its clock is near them.
	early []item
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
	client, err := config.httpClient(u)
	if err != nil {
		return nil, err
	}
	q := &queue{config: config, url: u, client: client, streams: map[stream][]item{}}
	return &Sink{q, pipeline.JSON(&q.line)}, nil
}

// Enabled implements [slog.Handler].
func (s *Sink) Enabled(ctx context.Context, level slog.Level) bool { return s.json.Enabled(ctx, level) }

// WithAttrs implements [slog.Handler].
func (s *Sink) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &Sink{s.queue, s.json.WithAttrs(attrs)}
}

// WithGroup implements [slog.Handler].
func (s *Sink) WithGroup(name string) slog.Handler { return &Sink{s.queue, s.json.WithGroup(name)} }

// Handle implements [slog.Handler].
func (s *Sink) Handle(ctx context.Context, r slog.Record) error {
	i := itemOf(r)
	if i.Event == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.config.MaxAge > 0 && time.Since(i.Time) > s.config.MaxAge {
		s.refuse(pastMaxAge, 1)
		return nil
	}
	s.line.Reset()
	if err := s.json.Handle(ctx, r); err != nil {
		return err
	}
	i.Line = string(bytes.TrimSuffix(s.line.Bytes(), []byte("\n")))
	if s.add(i); s.size < 2*maxBatchSize {
		return nil
	}
	return s.flush(ctx)
}

func (q *queue) add(i item) {
	key := i.stream()
	q.streams[key] = append(q.streams[key], i)
	q.size += i.size()
}

// Flush pushes every entry that waits. After an error those that were not
// answered for still wait. Entries that Loki refuses for good are no error
// here: see [Stats.Err].
func (s *Sink) Flush(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releaseEarly()
	return s.flush(ctx)
}

// flush sends one stream a request, since Loki reports only the last stream's errors.
func (q *queue) flush(ctx context.Context) error {
	for _, key := range slices.SortedFunc(maps.Keys(q.streams), func(a, b stream) int {
		return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.event, b.event))
	}) {
		items := q.streams[key]
		slices.SortStableFunc(items, func(a, b item) int { return a.Time.Compare(b.Time) })
		for len(items) > 0 {
			n, size := q.fit(items)
			if err := q.deliver(ctx, items[:n]); err != nil {
				return err
			}
			items = items[n:]
			q.streams[key], q.size = items, q.size-size
		}
		delete(q.streams, key)
	}
	return nil
}

// fit gives how many items go in the next request, and their size.
func (q *queue) fit(items []item) (n, size int) {
	for n < len(items) && (n == 0 || size+items[n].size() <= q.config.Client.BatchSize) {
		size += items[n].size()
		n++
	}
	return n, size
}
