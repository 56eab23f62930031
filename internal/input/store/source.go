// Package store reads codex-lb's database, on SQLite or Postgres, as a source of Turns.
//
// A Poll does two things. It compares the table of accounts with the pool that is known, and
// adds the changes to a journal. And it surveys the ids of the history tables for rows that the
// position does not cover, and starts a scan, which reads those in the order of their stamps.
// Step merges the changes with the scan's batches.
package store

import (
	"context"
	"sync"
	"time"

	"github.com/quotalog/quotalog/pipeline/source"
)

// Options adjusts a Source. The zero value works.
type Options struct {
	// Journal is the file in which a run that follows keeps the changes of accounts until they
	// are delivered, so that it repeats them exactly after a crash. Each store needs its own.
	Journal string
}

// Source is one store.
type Source struct {
	loc  Location
	opts Options
	// files names each table, for the notices of what is skipped.
	files [tableCount]string
	now   func() time.Time

	mu sync.Mutex
	// journal is shared by the readers that follow.
	journal *journal
}

// New gives the source at a location. It opens nothing yet.
func New(loc Location, opts Options) *Source {
	s := &Source{loc: loc, opts: opts, now: time.Now}
	for t := range tableCount {
		s.files[t] = loc.name + "#" + t.String()
	}
	return s
}

// Open implements [source.Source].
func (s *Source) Open(_ context.Context, run source.Run) (source.Reader, error) {
	r := &reader{Source: s, run: run, db: s.loc.database(), pos: positionIn(run.State, s.loc.name)}
	if run.Follow {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.journal == nil {
			s.journal = s.newJournal(s.opts.Journal, true, r.pos)
		}
		r.journal, r.place = s.journal, s.journal.placeOf(r.pos)
	}
	if r.place == nil {
		r.journal = s.newJournal("", run.Follow, r.pos)
		r.place = r.journal.released
	}
	return r, nil
}
