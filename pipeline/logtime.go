package pipeline

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var logTimeState = state.Declare[time.Time]("log_time", 1)

// LogTime gives the time that the runs with this state have reached.
func LogTime(s *state.State) time.Time { return *logTimeState.In(s) }

// clock keeps log time at most a minute ahead of the real one.
type clock struct {
	logTime *time.Time
	// newest is the time of this run's latest record.
	newest time.Time
	// horizon is the latest stamp that is believed, as of the last look at the clock.
	horizon time.Time
	// undatable holds records from the future that came before there was any log time.
	undatable []slog.Record
	lastAhead Skip
}

const maxUndatable = 10_000

func (c *clock) isAhead(t time.Time) bool {
	if t.After(c.horizon) {
		c.horizon = source.Horizon(time.Now())
	}
	return t.After(c.horizon)
}

// emit hands a record to the chain. One stamped ahead of the clock takes effect
// at log time, and moves nothing.
func (r *Runner) emit(ctx context.Context, record slog.Record) error {
	switch {
	case record.Time.IsZero():
		record.Time = cmp.Or(*r.logTime, time.Now())
		return r.chain.Handle(ctx, record)
	case !r.isAhead(record.Time):
		if err := r.dateAndSend(ctx, record.Time); err != nil {
			return err
		}
		return r.send(ctx, record)
	}
	notice := Skip{Reason: skip.FutureTimestamp}
	if f := frame.Of(record); f != nil {
		notice.File, notice.Line = f.File, f.Line
	} else if t := turn.Of(record); t != nil {
		notice.File, notice.Line = t.File, t.Line
	}
	// A file's batch ends with a tick that repeats its last line's stamp.
	if notice.Line == 0 || notice != r.lastAhead {
		r.opts.OnSkip(notice)
	}
	r.lastAhead = notice
	if r.undatable = append(r.undatable, record); r.logTime.IsZero() && len(r.undatable) < maxUndatable {
		return nil
	}
	return r.dateAndSend(ctx, cmp.Or(*r.logTime, time.Now()))
}

// dateAndSend gives the records that wait for a time that one.
func (r *Runner) dateAndSend(ctx context.Context, at time.Time) error {
	for ; len(r.undatable) > 0; r.undatable = r.undatable[1:] {
		r.undatable[0].Time = at.UTC()
		if err := r.send(ctx, r.undatable[0]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) send(ctx context.Context, record slog.Record) error {
	if record.Time.After(r.newest) {
		r.newest = record.Time
	}
	if record.Time.After(*r.logTime) {
		*r.logTime = record.Time.UTC()
	}
	return r.chain.Handle(ctx, record)
}

// tick moves log time up to where every source is complete: a backlog may hold
// the evidence that a block goes on. Before the first record there is no log
// time, since history may yet arrive.
func (r *Runner) tick(ctx context.Context, complete time.Time) error {
	to := timing.Earlier(complete, time.Now()).Truncate(time.Second).UTC()
	if r.logTime.IsZero() || !to.After(*r.logTime) {
		return nil
	}
	*r.logTime = to
	return r.chain.Handle(ctx, frame.Tick(to).Record())
}
