package stages

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

const lineKey = "codexlb.line"

// line prints as nothing, in case it reaches a handler with no chain in front.
type line struct{ text []byte }

func (line) LogValue() slog.Value { return slog.StringValue("(private)") }

// Line marks a record as carrying one line for [Select]: an archive record, a
// line of codex-lb's log, or a bare quota or error event, as JSON or SSE. Log it
// at INFO or above. The record is replaced by the entries that the line gives, if
// any. A bare event with the attribute "codexlb.account_id" on its record or its
// logger belongs to that account, at the record's time.
func Line(text []byte) slog.Attr { return slog.Any(lineKey, line{text}) }

// Tick gives a record that moves log time to t. A program that feeds a chain
// itself hands it one now and then, so that blocks end with no traffic.
func Tick(t time.Time) slog.Record { return frame.Tick(t.UTC()).Record() }

// Select passes error and quota events, a few fields of each request and
// completion, and a tick when the minute changes. [pipeline.Replay] does the
// costly part ahead, on all cores.
func Select(opts Options) pipeline.Stage {
	s := &selectStage{opts: opts, newest: selectState.In(opts.State)}
	return pipeline.Named("select", func(next slog.Handler) slog.Handler { return &selectHandler{stage: s, next: typed.To(next)} })
}

// selectState is the newest time that the stage has passed.
var selectState = state.Declare[time.Time]("selected", 1)

// selectHandler is the stage with what a logger's With has added.
type selectHandler struct {
	stage   *selectStage
	next    typed.Next
	account string
}

// Enabled takes INFO whatever the sink wants, since a line may give a warning.
func (h *selectHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo || h.next.Enabled(ctx, level)
}

func (h *selectHandler) Handle(ctx context.Context, r slog.Record) error {
	if value := typed.Value[any](r); value != nil {
		h.stage.mu.Lock()
		defer h.stage.mu.Unlock()
		if f, ok := value.(*frame.Frame); ok {
			return h.stage.pass(ctx, f, r.Time, h.next)
		}
		if t, ok := value.(*turn.Turn); ok && !t.Undated {
			h.stage.note(r.Time)
		}
		return h.next.Keeping(&r).Pass(ctx, r.Time, value)
	}
	account, isLine := h.account, false
	var text line
	r.Attrs(func(a slog.Attr) bool {
		switch a.Key {
		case lineKey:
			text, isLine = a.Value.Any().(line)
		case field.AccountID:
			account = a.Value.String()
		}
		return true
	})
	switch {
	case isLine:
		return h.stage.passLine(ctx, text.text, account, r.Time, h.next)
	case h.next.Enabled(ctx, r.Level):
		return h.next.Handle(ctx, r)
	default:
		return nil
	}
}

func (h *selectHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := &selectHandler{h.stage, typed.To(h.next.WithAttrs(attrs)), h.account}
	for _, a := range attrs {
		if a.Key == field.AccountID {
			with.account = a.Value.String()
		}
	}
	return with
}

func (h *selectHandler) WithGroup(name string) slog.Handler {
	return &selectHandler{h.stage, typed.To(h.next.WithGroup(name)), h.account}
}

type selectStage struct {
	opts     Options
	mu       sync.Mutex
	newest   *time.Time
	selector frame.Selector
	// lineTime is the stamp of the last log line, which a line with none takes.
	lineTime time.Time
}

func (s *selectStage) passLine(ctx context.Context, text skim.Bytes, account string, now time.Time, next typed.Next) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.selector.Reset(&text, nil); s.selector.More(); {
		f := &frame.Frame{}
		if reason := s.selector.Next(f); reason != "" {
			s.opts.skip(reason, "", 0)
			continue
		}
		if f.Bare {
			f.Time = cmp.Or(f.Time, s.lineTime, now.UTC())
		} else if f.FromLog {
			s.lineTime = f.Time
		}
		if account != "" && f.Time.IsZero() {
			f.Account, f.Time = account, now.UTC()
		}
		at := cmp.Or(f.Time, now)
		if !now.IsZero() && at.After(source.Horizon(now)) {
			s.opts.skip(skip.FutureTimestamp, "", 0)
			at = cmp.Or(*s.newest, now)
		}
		if err := s.pass(ctx, f, at, next); err != nil {
			return err
		}
	}
	return nil
}

// pass hands f on, to take effect at a time. A frame with no time of its own
// borrows log time, if there is any.
func (s *selectStage) pass(ctx context.Context, f *frame.Frame, at time.Time, next typed.Next) error {
	switch {
	case f.Kind == turn.Tick && !f.Urgent && (f.Time.IsZero() || at.Unix()/60 <= s.newest.Unix()/60):
		return nil
	case f.Time.IsZero():
		at = cmp.Or(*s.newest, at)
	default:
		s.note(at)
	}
	return next.Pass(ctx, at.UTC(), f)
}

func (s *selectStage) note(at time.Time) {
	if at.After(*s.newest) {
		*s.newest = at.UTC()
	}
}
