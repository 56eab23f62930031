package stages

import (
	"context"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// State is what a chain remembers. Save it with
// [encoding/json] while no record is being handled, and a chain that is given
// the restored value goes on exactly where the first one stopped.
type State = state.State

// Account lists an account, which is then in the pool even before it is seen.
type Account struct {
	// ID is the account_id of entries, or a prefix that fits one account.
	ID string
	// Seat, if set, narrows the listing to one seat of the workspace.
	Seat string
	// Name is the alias that entries carry as account_name.
	Name string
	// Ignore takes the account out of the pool. Its events still give entries.
	Ignore bool
}

// Options adjusts the stages. The zero value works.
type Options struct {
	Accounts []Account
	// State is where the stages keep what they remember. By default each starts empty.
	State *State
	// OnSkip hears of what a stage had to leave out. Stages may call it concurrently.
	OnSkip func(pipeline.Skip)
}

// Default gives all the stages, in order. Use each result in one chain only.
func Default(opts Options) []pipeline.Stage {
	return []pipeline.Stage{
		Select(opts), Normalize(opts), Reduce(opts), Classify(), Dedupe(opts), Track(opts),
		Settle(opts), Usage(opts), Forecast(opts), Describe(), Guard(opts),
	}
}

func (o Options) skip(reason skip.Reason, file string, line int64) {
	if reason != "" && o.OnSkip != nil {
		o.OnSkip(skip.Notice{Reason: reason, File: file, Line: line})
	}
}

// onTurns makes a stage that gives f one Turn at a time.
func onTurns(f func(ctx context.Context, at time.Time, t *turn.Turn, next typed.Next) error) pipeline.Stage {
	return typed.Stage(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		if t, ok := value.(*turn.Turn); ok {
			return f(ctx, at, t, next)
		}
		return next.Pass(ctx, at, value)
	})
}

// after names the stages up to Track, and some more.
func after(more ...string) []string {
	return append([]string{"select", "normalize", "reduce", "classify", "dedupe", "track"}, more...)
}

// onDated makes a stage that gives f each value that has a time of its own.
func onDated(f typed.Step) pipeline.Stage {
	return typed.Stage(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		if t, ok := value.(*turn.Turn); ok && t.Undated {
			return next.Pass(ctx, at, value)
		}
		return f(ctx, at, value, next)
	})
}

// passed reports whether a value that comes at a time shows that all of an
// instant's records have come. A heartbeat follows those of its own minute.
func passed(instant time.Time, value any, at time.Time) bool {
	_, beat := value.(*pool.Snapshot)
	return at.After(instant) || (beat || ends(value)) && at.Equal(instant)
}

func ends(value any) bool {
	t, ok := value.(*turn.Turn)
	return ok && t.Kind == turn.End
}
