package stages

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/quotalog/quotalog/internal/attr"
	"github.com/quotalog/quotalog/internal/frame"
	"github.com/quotalog/quotalog/internal/skim"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/turn"
)

const lineKey = "codexlb.line"

// line prints as nothing, in case it reaches a handler with no chain in front.
type line struct{ text []byte }

func (line) LogValue() slog.Value { return slog.StringValue("(private)") }

// Line marks a record as carrying one line for [Select]: an archive record, a
// line of codex-lb's log, or a bare Codex event. The record is replaced by the
// entries that the line gives, if any. A bare event with the attribute
// "codexlb.account_id" beside it belongs to that account, at the record's time.
func Line(text []byte) slog.Attr { return slog.Any(lineKey, line{text}) }

// Tick gives a record that moves log time to t. A program that feeds a chain
// itself hands it one now and then, so that blocks end with no traffic.
func Tick(t time.Time) slog.Record { return frame.Tick(t.UTC()).Record() }

// Select passes error and quota events, a few fields of each request and
// completion, and a tick when the minute changes. [pipeline.Replay] does the
// costly part ahead, on all cores.
func Select(opts Options) pipeline.Stage {
	s := &selectStage{opts: opts, state: opts.state()}
	s.selector.Clock = func() time.Time { return s.now }
	return pipeline.Func(s.handle)
}

type selectStage struct {
	opts     Options
	mu       sync.Mutex
	state    *State
	selector frame.Selector
	now      time.Time
}

func (s *selectStage) handle(ctx context.Context, r slog.Record, next slog.Handler) error {
	f := frame.Of(r)
	text, isLine := lineOf(r)
	if f == nil && !isLine {
		return next.Handle(ctx, r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if f != nil {
		return s.pass(ctx, f, r.Time, next)
	}

	s.now = r.Time
	for s.selector.Reset(&text, nil); s.selector.More(); {
		f = &frame.Frame{}
		if reason := s.selector.Next(f); reason != "" {
			s.opts.skip(reason, "", 0)
			break
		}
		if account := accountOf(r); account != "" && f.Time.IsZero() {
			f.Account, f.Time = account, r.Time.UTC()
		}
		if err := s.pass(ctx, f, r.Time, next); err != nil {
			return err
		}
	}
	return nil
}

// pass hands f on. A frame with no time borrows log time or, before there is any, now.
func (s *selectStage) pass(ctx context.Context, f *frame.Frame, now time.Time, next slog.Handler) error {
	newest := s.state.Selected
	if f.Kind == turn.Tick && !f.Urgent && f.Minute() <= newest.Unix()/60 {
		return nil
	}
	if f.Time.After(newest) {
		s.state.Selected = f.Time
	}
	r := f.Record()
	if f.Time.IsZero() {
		if r.Time = newest; newest.IsZero() {
			r.Time = now.UTC()
		}
	}
	return next.Handle(ctx, r)
}

func lineOf(r slog.Record) (text skim.Bytes, found bool) {
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == lineKey {
			l, _ := a.Value.Any().(line)
			text, found = l.text, true
		}
		return !found
	})
	return text, found
}

func accountOf(r slog.Record) (account string) {
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == attr.AccountID {
			account = a.Value.String()
		}
		return account == ""
	})
	return account
}
