package stages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/input/applog"
	"github.com/quotalog/quotalog/internal/input/event"
	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// Normalize gives every transport one shape, the [turn.Turn]. It copies only
// numbers, flags and identifiers, and holds a source's own Turns to the same.
func Normalize(opts Options) pipeline.Stage {
	return pipeline.Named("normalize", typed.Stage(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		var t *turn.Turn
		switch value := value.(type) {
		case *frame.Frame:
			t = decode(value, at, opts)
		case *turn.Turn:
			t = value
			t.Time = at // the runner may have moved it
		default:
			return next.Pass(ctx, at, value)
		}
		if !keepIdentifiers(t) && t.Kind == turn.Report {
			opts.skip(skip.BadIdentifier, t.File, t.Line)
		}
		return next.Pass(ctx, at, t)
	}), "select")
}

func decode(f *frame.Frame, at time.Time, opts Options) *turn.Turn {
	t := &turn.Turn{
		Kind: f.Kind, Time: at, Undated: f.Time.IsZero(), Input: f.Input, File: f.File, Line: f.Line,
		Account: f.Account, Seat: f.Seat, RequestID: f.RequestID, Transport: strings.ToLower(f.Transport),
		Model: f.Model, Prewarm: f.Prewarm,
	}
	if !t.Undated {
		t.Behind = max(at.Sub(f.Time), 0)
	}
	switch {
	case f.FromLog && f.Body != "":
		applog.Read(f.Body, t)
	case f.Kind == turn.Report:
		for _, reason := range event.Decode(f.Body, f.Status, t) {
			opts.skip(reason, f.File, f.Line)
		}
	}
	if f.Oversize {
		opts.skip(skip.OversizeEvent, f.File, f.Line)
	}
	return t
}

// keepIdentifiers clears the strings that are none, and reports whether all were.
func keepIdentifiers(t *turn.Turn) bool {
	all := true
	check := func(s *string, as field.Type) {
		if *s != "" && !as.Allows(*s) {
			*s, all = "", false
		}
	}
	if id := t.RequestID; id != "" && !field.Identifier.Allows(id) {
		// The digest still ties a request's records together. It is no identifier, so no entry has it.
		sum := sha256.Sum256([]byte(id))
		t.RequestID, all = fmt.Sprintf("#%x", sum[:8]), false
	}
	for _, s := range []*string{&t.Account, &t.Seat, &t.Model, &t.Handle} {
		check(s, field.Identifier)
	}
	check(&t.Transport, field.Word)
	check(&t.Plan, field.Word)
	if t.Failure != nil {
		check(&t.Failure.Code, field.Word)
	}
	if u := t.Usage; u != nil {
		check(&u.KeyID, field.Identifier)
		check(&u.Client, field.Identifier)
		keepName(&u.KeyName)
	}
	keepName(&t.Alias)
	t.Seat = t.Seat[:min(len(t.Seat), quota.SeatLength)]
	return all
}

// keepName clears an operator's label that is no valid name. Many are addresses, so that is no skip.
func keepName(name *string) {
	if !field.Name.Allows(*name) {
		*name = ""
	}
}
