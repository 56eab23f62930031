package store

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"os"

	"github.com/quotalog/quotalog/pipeline/source"
)

// proof holds digests of what lies behind a position.
type proof struct {
	// Changes is of all the changes of accounts that were emitted.
	Changes uint64 `json:"changes,omitzero"`
	// Rows is that of digestRows, at the last survey of a run that did not follow.
	Rows uint64 `json:"rows,omitzero"`
	// Ahead says that a row stamped ahead of the clock was emitted. A later run would date it otherwise.
	Ahead bool `json:"ahead,omitzero"`
}

// Check gives the reason for which the store cannot be read now, or nil.
func (s *Source) Check(ctx context.Context) error { return Check(ctx, s.loc) }

// Intact reports whether a run that does not follow, and goes on from run.State, gives what
// one from an empty state would. It does not if something behind the position has changed, or
// if anything new is dated before run.LogTime. It costs a few thousand rows at any size.
//
// It sees every way in which codex-lb changes its history: an account deleted or merged, a model's
// limit dropped, retention, a replaced file. Of edits by hand it sees those to the newest rows.
func (s *Source) Intact(ctx context.Context, run source.Run) bool {
	pos := (*positions.In(run.State))[s.loc.name]
	if pos == nil || !pos.Begun || len(pos.Covers) == 0 || pos.Proof.Ahead {
		return false
	}
	reached, intact := max(pos.Last, instantOf(run.LogTime)), false
	err := s.loc.view(ctx, func(q queries) (err error) {
		for _, check := range []func(queries, *position, instant) (bool, error){s.sameChanges, s.sameRows, sameLatest, noneLate} {
			if intact, err = check(q, pos, reached); err != nil || !intact {
				break
			}
		}
		return err
	})
	return err == nil && intact
}

func digestChange(before uint64, c change) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%d %#v", before, c)
	return h.Sum64()
}

// sameChanges reports whether a cold run would emit the same changes up to reached.
func (s *Source) sameChanges(q queries, pos *position, reached instant) (bool, error) {
	changes, err := changesSince(q, nil, dating{earliest: pos.Start, now: instantOf(s.now())})
	var digest uint64
	for _, c := range changes {
		if c.At <= reached {
			digest = digestChange(digest, c)
		}
	}
	return digest == pos.Proof.Changes, err
}

func (s *Source) sameRows(q queries, pos *position, _ instant) (bool, error) {
	digest, err := digestRows(q, s.loc, &pos.Covers[len(pos.Covers)-1].Marks, pos.Start)
	return digest == pos.Proof.Rows, err
}

// digested is how many of a table's newest rows are compared in full.
const digested = 256

// digestRows covers which file it is, the names of the API keys, and of each table
// the first row of history, which retention takes, and the newest rows in full.
func digestRows(q queries, loc Location, all *marks, start instant) (uint64, error) {
	h := fnv.New64a()
	if info, err := os.Stat(loc.path); err == nil {
		_, _ = fmt.Fprint(h, inode(info))
	}
	names, err := readKeyNames(q)
	_, _ = fmt.Fprint(h, names)
	for t := range tableCount {
		m := &all[t]
		add := func(r row) {
			if m.has(r.int(0)) {
				writeRow(h, r)
			}
		}
		if err == nil {
			err = q.each(add, t.sql(`select COLUMNS from TABLE where STAMP >= $1 order by STAMP, id limit 1`), start)
		}
		if err == nil {
			err = q.each(add, t.sql(`select COLUMNS from TABLE where id > $1 and id <= $2 order by id`), m.Top-digested, m.Top)
		}
	}
	return h.Sum64(), err
}

func writeRow(w io.Writer, r row) {
	separator := []byte{0}
	for column := range r.width() {
		_, _ = w.Write(r.bytes(column))
		_, _ = w.Write(separator)
	}
}

// sameLatest reports whether each series still has the rows of its latest reading.
// codex-lb deletes a series, or one of its windows, only as a whole.
func sameLatest(q queries, pos *position, _ instant) (bool, error) {
	var owners [tableCount]map[int64]string
	var lists [tableCount][]byte
	for t := range owners {
		owners[t] = map[int64]string{}
	}
	for handle, all := range pos.Readings {
		for _, l := range all {
			for _, id := range l.IDs {
				if t := l.Family.table(); id != 0 {
					owners[t][id], lists[t] = handle, fmt.Appendf(lists[t], ",%d", id)
				}
			}
		}
	}
	for t := range tableCount {
		err := q.each(func(r row) {
			if owners[t][r.int(0)] == string(r.bytes(1)) {
				delete(owners[t], r.int(0))
			}
		}, t.sql(`select id, account_id from TABLE where id in (0`+string(lists[t])+`)`))
		if err != nil || len(owners[t]) > 0 {
			return false, err
		}
	}
	return true, nil
}

// noneLate reports whether all that is still to be read comes after reached.
func noneLate(q queries, pos *position, reached instant) (bool, error) {
	newest := pos.Covers[len(pos.Covers)-1]
	found, err := surveyRows(q, covers{{Marks: newest.Marks, Through: forever}}, never, freshness{settled: forever})
	if err != nil || found.from+pollSpread <= reached {
		return false, err
	}
	unread, err := spanOf(q, newest.Through+1, reached-1)
	return unread.first == forever, err
}
