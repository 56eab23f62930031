package pipeline

import (
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
)

// Source is an input other than a path. Package pipeline/store has codex-lb's database.
type Source = source.Source

// Totals counts what was read.
type Totals = source.Totals

// Skip tells of input that was passed over. Its File and Line say where, and
// string(Reason) is one of the words in docs/input.md, such as "bad_json". Its
// String method explains it, and never quotes the input.
type Skip = skip.Notice

// Files gives the source for paths, each a folder of archives, an archive, an
// application log, or "-" for stdin.
func Files(stdin io.Reader, paths ...string) Source { return file.New(paths, stdin) }

// Options adjusts a run. The zero value reads everything.
type Options struct {
	// Sources are read beside the paths.
	Sources []Source
	// Stdin is read for the path "-". The default is [os.Stdin].
	Stdin io.Reader
	// State is where the sources keep their positions, and go on from. Give the
	// stages the same one, so that it is all saved at once.
	State *state.State
	// Since leaves out the hourly files that end before it, but never the
	// newest, and a database's earlier rows.
	Since time.Time
	// Lookback does the same, counted back from each source's newest record.
	Lookback time.Duration
	// Until leaves out later records.
	Until time.Time
	// Sparse lets sources leave out most readings that repeat the one before. The
	// state is the same at the end, but heartbeats would show older evidence.
	Sparse bool

	// OnSkip hears of each bad line and damaged part.
	OnSkip func(Skip)
	// OnProgress is called after each batch of records, and before waiting for input.
	OnProgress func(Totals)
	// OnProblem hears, while following, of each input that cannot be read.
	OnProblem func(error)
	// Save is called when State agrees with what the chain has had, and no record
	// is being handled. It should flush the sink, and then save State. [Follow]
	// calls it each second, and as it stops; [Replay] calls it at the end.
	Save func(context.Context) error
	// SaveAt makes Replay call Save at these times instead, each before the first later record. They are in order.
	// One is left out while a record from the future waits for the first log time.
	SaveAt []time.Time
}

// withDefaults also makes a source of the paths.
func (o Options) withDefaults(paths []string) Options {
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	if len(paths) > 0 {
		o.Sources = append([]Source{Files(o.Stdin, paths...)}, o.Sources...)
	}
	o.State = cmp.Or(o.State, &state.State{})
	if o.OnSkip == nil {
		o.OnSkip = func(Skip) {}
	}
	if o.OnProgress == nil {
		o.OnProgress = func(Totals) {}
	}
	if o.OnProblem == nil {
		o.OnProblem = func(error) {}
	}
	if o.Save == nil {
		o.Save = func(context.Context) error { return nil }
	}
	return o
}
