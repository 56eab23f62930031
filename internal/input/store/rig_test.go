package store

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var (
	start = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
	a     = storetest.NewAccount('a', start)
	b     = storetest.NewAccount('b', start)
	c     = storetest.NewAccount('c', start)
)

// at gives a time in seconds after start.
func at(seconds float64) time.Time {
	return start.Add(time.Duration(seconds * float64(time.Second)).Round(time.Microsecond))
}

// poll gives a reading whose week is at 10%.
func poll(of storetest.Account, seconds, used float64) storetest.Reading {
	return storetest.Reading{Account: of, At: at(seconds), Primary: storetest.FiveHours(used, at(18000)), Secondary: storetest.Week(10, at(600000))}
}

func served(by storetest.Account, seconds float64) storetest.Request {
	return storetest.Request{Account: by, At: at(seconds)}
}

// rig is a source with a clock that the test sets.
type rig struct {
	t *testing.T
	*Source
	clock time.Time
}

func newRig(t *testing.T, arg string) *rig {
	t.Helper()
	loc, ok := Parse(arg)
	require.True(t, ok)
	g := &rig{t: t, clock: at(1e7)}
	g.use(loc, Options{Journal: filepath.Join(t.TempDir(), "journal.json")})
	return g
}

func (g *rig) use(loc Location, opts Options) {
	g.Source = New(loc, opts)
	g.now = func() time.Time { return g.clock }
}

// restart forgets all that is not on disk, as a kill does.
func (g *rig) restart() { g.use(g.loc, g.opts) }

// run is an open reader.
type run struct {
	*rig
	source.Reader
	state *state.State
}

func (g *rig) open(r source.Run) *run {
	if r.State == nil {
		r.State = new(state.State)
	}
	r.OnSkip = func(n skip.Notice) { g.t.Errorf("skipped: %s", n) }
	reader, err := g.Open(g.t.Context(), r)
	require.NoError(g.t, err)
	g.t.Cleanup(reader.Close)
	return &run{g, reader, r.State}
}

// readAll reads without following.
func (g *rig) readAll(r source.Run) []*turn.Turn {
	opened := g.open(r)
	defer opened.Close()
	turns := opened.round(-1)
	require.Empty(g.t, opened.Progress().Unreadable)
	return turns
}

// round polls, and takes that many steps, or all.
func (r *run) round(steps int) (turns []*turn.Turn) {
	r.Poll(r.t.Context())
	for next, ok := r.Peek(); ok && steps != 0; next, ok = r.Peek() {
		if until := r.Reader.(*reader).run.Until; !until.IsZero() && next.After(until) {
			break
		}
		steps--
		require.NoError(r.t, r.Step(r.t.Context(), func(record slog.Record) error {
			turns = append(turns, turn.Of(record))
			return nil
		}))
	}
	return turns
}

// at sets the clock, and gives what a round then emits.
func (r *run) at(seconds float64) []string {
	r.clock = at(seconds)
	return brief(r.round(-1))
}

// saved gives a copy of the state, by way of its JSON.
func (r *run) saved() *state.State { return copyOf(r.t, r.state) }

func copyOf(t *testing.T, s *state.State) *state.State {
	t.Helper()
	data, err := json.Marshal(s)
	require.NoError(t, err)
	require.NotContains(t, string(data), "CANARY")
	restored := new(state.State)
	require.NoError(t, json.Unmarshal(data, restored))
	return restored
}

// brief spells each turn as its stamp in seconds, its account's letter, and what it says.
func brief(turns []*turn.Turn) (lines []string) {
	for _, t := range turns {
		what := t.Kind.String()
		switch {
		case t.Kind == turn.Census:
			lines = append(lines, what)
			continue
		case t.Member != nil:
			what = string(t.Member.Standing)
		case t.Failure != nil:
			what = strings.TrimSpace(t.Failure.Code + " " + string(t.Failure.Class))
		case len(t.Readings) > 0:
			what = briefReading(t.Readings[0])
		}
		lines = append(lines, fmt.Sprintf("%.10g %.1s %s", t.Stamp().Sub(start).Seconds(), t.Account+"-", what))
	}
	return lines
}

func briefReading(r turn.Reading) string {
	words := []string{r.ID}
	for _, slot := range r.Slots() {
		switch {
		case slot.Null:
			words = append(words, "none")
		case slot.UsedPercent == nil:
			words = append(words, "?")
		default:
			words = append(words, fmt.Sprint(*slot.UsedPercent))
		}
	}
	if r.Unchanged {
		words = append(words, "unchanged")
	}
	return strings.Join(words, " ")
}
