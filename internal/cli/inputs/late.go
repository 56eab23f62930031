package inputs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/pipeline/source"
)

// findEvery is the time between two looks for a store that is not there yet.
const findEvery = time.Second

// lateStore is a source that is empty until codex-lb has made its store, and then is that store.
type lateStore struct {
	find   func(context.Context) (store.Location, bool)
	source func(store.Location) source.Source

	mu       sync.Mutex
	found    source.Source
	lookedAt time.Time
}

// Open implements [source.Source].
func (s *lateStore) Open(_ context.Context, run source.Run) (source.Reader, error) {
	return &lateReader{Reader: nothing{}, store: s, run: run}, nil
}

// get gives nil while there is no store.
func (s *lateStore) get(ctx context.Context) source.Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.found == nil && time.Since(s.lookedAt) >= findEvery {
		if loc, ok := s.find(ctx); ok {
			s.found = s.source(loc)
		}
		s.lookedAt = time.Now()
	}
	return s.found
}

type lateReader struct {
	source.Reader
	store *lateStore
	run   source.Run
}

// Poll implements [source.Reader].
func (r *lateReader) Poll(ctx context.Context) {
	if r.Reader == (nothing{}) {
		if found := r.store.get(ctx); found != nil {
			if opened, err := found.Open(ctx, r.run); err == nil {
				r.Reader = opened
			}
		}
	}
	r.Reader.Poll(ctx)
}

// Release implements [source.Releaser].
func (r *lateReader) Release() {
	if releaser, ok := r.Reader.(source.Releaser); ok {
		releaser.Release()
	}
}

// nothing is a reader that has no record, and holds up no other.
type nothing struct{}

func (nothing) Poll(context.Context)                                {}
func (nothing) Peek() (time.Time, bool)                             { return time.Time{}, false }
func (nothing) Step(context.Context, func(slog.Record) error) error { return nil }
func (nothing) Close()                                              {}

func (nothing) Progress() source.Progress {
	return source.Progress{Complete: source.Horizon(time.Now())}
}
