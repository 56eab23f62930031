package store

import (
	"context"
	"runtime"
	"sync"
)

const (
	// rowsPerPart is about how many rows a worker reads in one transaction.
	rowsPerPart = 4096
	// maxWorkers bounds the connections, and the memory.
	maxWorkers = 4
)

// scan reads the wanted rows of a range of time. It cuts the range into parts, which workers
// read in turns, each on a connection of its own, so that their batches come back in order.
type scan struct {
	// The parts divide span evenly, and the last one reaches on to the end.
	span  span
	end   instant
	parts int64

	// at is the start of the next batch, which lies in part.
	at   instant
	part int64
	// A scan of one part has a decoder in place of workers.
	decoder *decoder
	workers []chan outcome
	stop    func()
}

type outcome struct {
	batch
	err error
}

func startScan(ctx context.Context, loc Location, w *wanted, rows span, end instant) *scan {
	s := &scan{span: rows, end: end, parts: rows.rows/rowsPerPart + 1, at: rows.first, stop: func() {}}
	// Ids that lie far apart promise more rows than there are.
	s.parts = min(s.parts, int64((rows.last-rows.first)/(10*pollSpread))+1)
	if s.parts == 1 {
		s.decoder = newDecoder(w)
		return s
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	s.stop = func() { cancel(); running.Wait() }
	s.workers = make([]chan outcome, min(runtime.GOMAXPROCS(0), maxWorkers, int(s.parts)))
	for i := range s.workers {
		s.workers[i] = make(chan outcome, 1)
		running.Go(func() { s.work(ctx, loc.database(), newDecoder(w), i) })
	}
	return s
}

// endOf gives the last instant of a part.
func (s *scan) endOf(part int64) instant {
	if part == s.parts-1 {
		return s.end
	}
	return s.span.first + (s.span.last-s.span.first)/instant(s.parts)*instant(part+1) - 1
}

func (s *scan) work(ctx context.Context, db database, d *decoder, worker int) {
	defer db.close()
	for part := int64(worker); part < s.parts; part += int64(len(s.workers)) {
		for from, end := s.endOf(part-1)+1, s.endOf(part); from <= end; {
			result := fetch(ctx, db, d, from, end)
			select {
			case s.workers[worker] <- result:
			case <-ctx.Done():
				return
			}
			if result.err != nil {
				return
			}
			from = result.through + 1
		}
	}
}

func fetch(ctx context.Context, db database, d *decoder, from, through instant) (result outcome) {
	result.err = db.view(ctx, func(q queries) (err error) {
		result.batch, err = d.read(q, from, through)
		return err
	})
	return result
}

func (s *scan) done() bool { return s.part == s.parts }

// next waits for the next batch. db is used if there are no workers.
func (s *scan) next(ctx context.Context, db database) (batch, error) {
	var result outcome
	if s.decoder != nil {
		result = fetch(ctx, db, s.decoder, s.at, s.end)
	} else {
		select {
		case result = <-s.workers[s.part%int64(len(s.workers))]:
		case <-ctx.Done():
			result.err = ctx.Err()
		}
	}
	if result.err != nil {
		return batch{}, result.err
	}
	if s.at = result.through + 1; result.through == s.endOf(s.part) {
		s.part++
	}
	return result.batch, nil
}
