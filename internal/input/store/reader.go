package store

import (
	"context"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
)

const (
	// lookEvery is how often a reader that follows asks whether the store has changed.
	lookEvery = 250 * time.Millisecond
	// retryEvery is how often it tries one that cannot be read.
	retryEvery = time.Second
	// settling is how long after its stamp a row is expected to be committed. One
	// that takes longer is still read, but after rows that were stamped later.
	settling = 600 * time.Millisecond
)

type reader struct {
	*Source
	run source.Run
	db  database
	pos *position

	journal *journal
	// changes are those up to place that are not emitted yet.
	changes []change
	place   *link

	// opening is what the first Step of a new position emits.
	opening *opening
	scan    *scan
	batch   batch

	// checked says that the schema was found fit since the last error.
	checked bool
	// looked and surveyed are the store's versions at the last look at the accounts and at the rows.
	looked, surveyed string
	polled, nextLook time.Time
	progress         source.Progress
}

func (r *reader) Poll(ctx context.Context) {
	now := r.now()
	if now.Before(r.nextLook) {
		return
	}
	r.polled, r.nextLook = now, now.Add(lookEvery)
	if err := r.poll(ctx, now); err != nil {
		r.fail(err)
	}
}

func (r *reader) poll(ctx context.Context, now time.Time) (err error) {
	if !r.checked {
		if err := r.db.view(ctx, checkSchema); err != nil {
			return err
		}
		r.checked = true
	}
	if !r.pos.Begun { // other sources may have gone on while this one could not be read
		r.run.LogTime = timing.Later(r.run.LogTime, pipeline.LogTime(r.run.State))
	}
	version, start := r.db.version(ctx), r.pos.Start
	if version == "" || version != r.looked || !r.pos.Begun {
		if start, err = r.journal.look(ctx, r.db, instantOf(timing.Later(r.run.LogTime, r.progress.Complete)), r.findStart); err != nil {
			return err
		}
	}
	changes, place, problem := r.journal.after(r.place)
	r.changes, r.place, r.looked, r.progress.Notes = append(r.changes, changes...), place, version, nil
	if problem != nil {
		r.progress.Notes = []error{problem}
	}
	if r.scan != nil || r.opening != nil {
		return nil
	}

	complete := now.Round(0)
	f := freshness{settled: forever, horizon: instantOf(source.Horizon(now))}
	if r.run.Follow {
		complete = complete.Add(-settling)
		f.settled = instantOf(complete)
	}
	if version == "" || version != r.surveyed {
		if err := r.findRows(ctx, version, start, f); err != nil {
			return err
		}
	}
	r.progress.Complete, r.progress.Unreadable = complete, nil
	return nil
}

// until gives the last stamp that the run wants.
func (r *reader) until() instant {
	if r.run.Until.IsZero() {
		return forever
	}
	return instantOf(r.run.Until)
}

// findStart gives the time at which a new position's history begins.
func (r *reader) findStart(q queries) (instant, error) {
	start := max(instantOf(timing.Later(r.run.Since, r.run.LogTime)), never+1)
	if r.run.Lookback == 0 {
		return start, nil
	}
	all, err := spanOf(q, never, min(r.until(), instantOf(source.Horizon(r.polled))))
	return max(start, all.last-instant(r.run.Lookback.Microseconds())), err
}

// findRows starts a scan of the rows that the position does not cover, if there are any.
func (r *reader) findRows(ctx context.Context, version string, start instant, f freshness) error {
	var (
		found survey
		rows  span
		first *opening
		proof = r.pos.Proof
		w     = &wanted{sparse: r.run.Sparse, changes: r.changes}
	)
	err := r.db.view(ctx, func(q queries) (err error) {
		from := start
		if !r.pos.Begun {
			if first, err = r.open(q, start); err != nil {
				return err
			}
			from = first.from
		}
		if found, err = surveyRows(q, r.pos.Covers, from, f); err != nil {
			return err
		}
		if !r.run.Follow {
			if proof.Rows, err = digestRows(q, r.loc, &found.marks, start); err != nil {
				return err
			}
		}
		if found.from = max(found.from, instantOf(r.run.Since)); found.from > r.until() {
			return nil
		}
		if rows, err = spanOf(q, found.from, min(r.until(), f.horizon)); err != nil {
			return err
		}
		w.keyNames, err = readKeyNames(q)
		return err
	})
	if err != nil {
		return err
	}

	if r.surveyed = version; found.unsettled {
		r.surveyed = ""
	}
	for _, bad := range found.undated {
		r.run.OnSkip(skip.Notice{Reason: skip.BadTimestamp, File: r.files[bad.table], Line: bad.id, Detail: "a store spells it 2026-09-12 07:55:04"})
	}
	w.marks, w.covered = found.marks, found.covers
	covered := append(slices.Clone(found.covers), cover{Marks: found.marks})
	covered.advance(min(found.from-1, forever))
	if r.opening = first; first != nil {
		first.covers = covered
	} else {
		r.pos.Covers = covered
	}
	r.pos.Proof = proof
	if found.from <= r.until() {
		if rows.first == forever { // there may still be rows past the horizon
			rows = span{first: found.from, last: found.from}
		}
		r.scan = startScan(ctx, r.loc, w, rows, r.until())
	}
	return nil
}

// fail gives up the scan. The next survey finds again whatever was not emitted.
func (r *reader) fail(err error) {
	if r.scan != nil {
		r.progress.Complete = r.pos.Last.time()
	}
	r.endScan()
	r.checked, r.looked, r.surveyed, r.nextLook = false, "", "", r.now().Add(retryEvery)
	r.progress.Unreadable = []error{r.loc.explain(err)}
}

func (r *reader) endScan() {
	if r.scan != nil {
		r.scan.stop()
	}
	r.scan, r.batch = nil, batch{}
}

func (r *reader) Progress() source.Progress { return r.progress }

// Release implements [source.Releaser].
func (r *reader) Release() { r.journal.release(r.pos.Told) }

func (r *reader) Close() {
	r.endScan()
	r.db.close()
}
