package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

// journal dates the changes of accounts, once for all its readers. The table cannot
// give a change a second time, so it is kept in a file until it is delivered.
type journal struct {
	mu sync.Mutex
	// path is "" for a journal that is kept in memory alone.
	path  string
	store string
	now   func() time.Time
	// follow says that changes after the first look are dated when they are seen.
	follow bool

	// start is where the first reader's history begins, once begun.
	start instant
	begun bool
	// pool is the table as it was last seen.
	pool members
	// released is the last change that was delivered, and newest the last of all. Each
	// reader holds its own place in the list, so that none can trim what another needs.
	released, newest *link
	problem          error
}

type link struct {
	change
	next *link
}

type journalFile struct {
	Store    string   `json:"store"`
	Start    instant  `json:"start"`
	Released instant  `json:"released"`
	Changes  []change `json:"changes"`
}

// newJournal goes on from a position, with the file's changes if they continue it.
func (s *Source) newJournal(path string, follow bool, pos *position) *journal {
	j := &journal{path: path, store: s.loc.name, now: s.now, follow: follow, start: pos.Start, begun: pos.Begun, pool: members{}}
	j.released = &link{change: change{At: pos.Told}}
	j.newest = j.released
	maps.Copy(j.pool, pos.Members)
	if path == "" {
		return j
	}
	var saved journalFile
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		j.problem = fmt.Errorf("cannot read the journal of accounts, so their latest changes are dated anew: %w", err)
	}
	if err != nil || saved.Store != j.store || saved.Released > pos.Told {
		return j
	}
	j.start, j.begun = saved.Start, true
	for _, c := range saved.Changes {
		if c.At > pos.Told {
			j.add(c)
		}
	}
	return j
}

func (j *journal) add(c change) {
	j.newest.next = &link{change: c}
	j.newest = j.newest.next
	j.pool.apply(c)
}

// placeOf gives the last change that a position covers, or nil if later ones are trimmed.
func (j *journal) placeOf(pos *position) *link {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.released.At > pos.Told {
		return nil
	}
	return j.released.through(pos.Told)
}

func (l *link) through(at instant) *link {
	for l.next != nil && l.next.At <= at {
		l = l.next
	}
	return l
}

// look adds what has changed in the table, dated no earlier than earliest. The first look
// of all calls findStart. It gives the start of history.
func (j *journal) look(ctx context.Context, db database, earliest instant, findStart func(queries) (instant, error)) (instant, error) {
	j.mu.Lock() // also over the reading, so that an older view cannot follow a newer one
	defer j.mu.Unlock()
	var changes []change
	err := db.view(ctx, func(q queries) (err error) {
		if !j.begun {
			if j.start, err = findStart(q); err != nil {
				return err
			}
		}
		changes, err = changesSince(q, j.pool, dating{
			earliest: max(earliest, j.start, j.newest.At+1), now: instantOf(j.now()), watching: j.follow && j.begun,
		})
		return err
	})
	if err != nil {
		return never, err
	}
	j.begun = true
	for _, c := range changes {
		j.add(c)
	}
	if len(changes) > 0 {
		j.save()
	}
	return j.start, nil
}

// after gives the changes that follow a place, the place after them, and the journal's problem.
func (j *journal) after(place *link) (changes []change, last *link, problem error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return place.following(), j.newest, j.problem
}

func (l *link) following() (changes []change) {
	for l = l.next; l != nil; l = l.next {
		changes = append(changes, l.change)
	}
	return changes
}

// release forgets the changes up to a time.
func (j *journal) release(through instant) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if last := j.released.through(through); last != j.released || j.problem != nil {
		j.released = last
		j.save()
	}
}

func (j *journal) save() {
	if j.path == "" {
		return
	}
	data, err := json.Marshal(journalFile{j.store, j.start, j.released.At, j.released.following()})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(j.path), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(j.path, data, 0o600, renameio.WithTempDir(filepath.Dir(j.path)))
	}
	if j.problem = nil; err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err // its path is a new temporary one each time
		}
		j.problem = fmt.Errorf("cannot write %s, so a restart may date the changes of accounts anew: %w", j.path, err)
	}
}
