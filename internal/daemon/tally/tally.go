// Package tally counts the requests, failures, drift and skips that pass through a chain.
package tally

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// maxKeys bounds each table. Later keys are counted under field.Overflow.
const maxKeys = 20_000

// Key is a seat, with a limit family or an error class.
type Key struct{ Account, Seat, Of string }

// Refusals describes those of one family on one seat.
type Refusals struct {
	Count int64
	// Windows is the family's reading at the last refusal that came with one.
	Windows []Window
}

// Window is a window at the time of a refusal.
type Window struct {
	Kind       string
	Used       *float64
	ResetAfter *int64
}

// Tally holds the counts.
type Tally struct {
	Refusals map[Key]Refusals
	Errors   map[Key]int64
	Drift    map[turn.FindingKind]int64
	Skips    skip.Counts
	Usage    map[pool.Caller]Usage
}

// New gives an empty tally. It lists the kinds of drift at 0, so that an alert
// on their increase sees the first finding.
func New() Tally {
	drift := map[turn.FindingKind]int64{
		turn.NewEvent: 0, turn.NewField: 0, turn.NewHeader: 0, turn.NewErrorCode: 0, turn.NewWindow: 0, turn.ChangedType: 0,
	}
	return Tally{map[Key]Refusals{}, map[Key]int64{}, drift, skip.Counts{}, map[pool.Caller]Usage{}}
}

// Clone gives a copy that later counts leave alone.
func (t Tally) Clone() Tally {
	return Tally{maps.Clone(t.Refusals), maps.Clone(t.Errors), maps.Clone(t.Drift), maps.Clone(t.Skips), maps.Clone(t.Usage)}
}

// Raise lifts each count that is lower than other's.
func (t Tally) Raise(other Tally) {
	for key, refusals := range other.Refusals {
		if refusals.Count > t.Refusals[key].Count {
			t.Refusals[key] = refusals
		}
	}
	raise(t.Errors, other.Errors)
	raise(t.Drift, other.Drift)
	raise(t.Skips, other.Skips)
	t.raiseUsage(other.Usage)
}

func raise[K comparable](counts, floor map[K]int64) {
	for key, n := range floor {
		counts[key] = max(counts[key], n)
	}
}

// Stages gives the default stages, with one that counts before Describe,
// where it is settled who refused and which requests failed.
func (t Tally) Stages(opts stages.Options) []pipeline.Stage {
	all := stages.Default(opts)
	describe := slices.IndexFunc(all, func(s pipeline.Stage) bool { return s.Name() == "describe" })
	return slices.Insert(all, describe, pipeline.Named("tally", pipeline.Func(t.count)))
}

func (t Tally) count(ctx context.Context, r slog.Record, next slog.Handler) error {
	if l := pool.LossOf(r); l != nil {
		t.countLoss(l)
	}
	if tn := turn.Of(r); tn != nil {
		if tn.Usage != nil {
			t.countUsage(pool.CallerOf(tn), func(u *Usage) { u.AddAttempt(tn.Usage) })
		}
		for _, finding := range tn.Drift {
			t.Drift[finding.Kind]++
		}
		if f := tn.Failure; f.IsRefusal() {
			t.countRefusal(tn)
		} else if f != nil {
			t.Errors[keyIn(t.Errors, tn, string(f.Class))]++
		}
	}
	return next.Handle(ctx, r)
}

func keyIn[V any](table map[Key]V, t *turn.Turn, of string) Key {
	key := Key{t.Account, t.Seat, of}
	if _, known := table[key]; !known && len(table) >= maxKeys {
		return Key{field.Overflow, field.Overflow, field.Overflow}
	}
	return key
}

func (t Tally) countRefusal(tn *turn.Turn) {
	key := keyIn(t.Refusals, tn, tn.Failure.Family)
	refusals := t.Refusals[key]
	refusals.Count++
	for _, r := range tn.Readings {
		if r.Family != tn.Failure.Family {
			continue
		}
		refusals.Windows = nil
		for _, s := range r.Slots() {
			w := Window{s.Window, s.UsedPercent, s.ResetAfterSeconds}
			if w.ResetAfter == nil && s.ResetAt != nil {
				w.ResetAfter = new(*s.ResetAt - tn.Time.Unix())
			}
			if w.Kind != "" {
				refusals.Windows = append(refusals.Windows, w)
			}
		}
	}
	t.Refusals[key] = refusals
}
