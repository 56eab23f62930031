package consumer

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

func blocked(s pool.Snapshot) (who []string) {
	for _, row := range s.Rows {
		if row.State == pool.Blocked {
			who = append(who, row.Account[:1]+row.Name)
		}
	}
	return who
}

func TestFollowAndResume(t *testing.T) {
	folder, saved := t.TempDir(), []byte("{}")
	for _, account := range []string{"a", "b"} {
		line := `{"account_id":"` + account + `","direction":"server_to_codex","timestamp":"` + time.Now().Format(time.RFC3339Nano) +
			`","payload":{"error":{"type":"usage_limit_reached","resets_in_seconds":3600}}}` + "\n"
		require.NoError(t, os.WriteFile(filepath.Join(folder, account+".jsonl"), []byte(line), 0o600))

		var memory stages.State
		require.NoError(t, json.Unmarshal(saved, &memory))
		var out bytes.Buffer
		ctx, stop := context.WithCancel(t.Context())
		chain := pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{State: &memory})...)
		require.NoError(t, pipeline.Follow(ctx, chain, []string{folder}, pipeline.Options{State: &memory, Save: func(context.Context) (err error) {
			if bytes.Contains(out.Bytes(), []byte(field.EventRefusal)) {
				stop()
			}
			saved, err = json.Marshal(&memory)
			return err
		}}))
		stop()
		require.Equal(t, 1, bytes.Count(out.Bytes(), []byte(`"`+field.Event+`":"`+field.EventRefusal)))
		require.Contains(t, blocked(stages.Pool(&memory)), "a")
	}
}

// refusals is a source of turns, with its position in a part of the state.
type refusals []string

var position = state.Declare[int]("consumer.position", 1)

type reader struct {
	refusals
	done *int
}

func (s refusals) Open(_ context.Context, run source.Run) (source.Reader, error) {
	return reader{s, position.In(run.State)}, nil
}

func (reader) Poll(context.Context)      {}
func (reader) Progress() source.Progress { return source.Progress{Complete: time.Now()} }
func (reader) Close()                    {}

func (r reader) Peek() (time.Time, bool) {
	return time.Date(2026, 9, 12, 12, *r.done, 0, 0, time.UTC), *r.done < len(r.refusals)
}

func (r reader) Step(_ context.Context, emit func(slog.Record) error) error {
	at, _ := r.Peek()
	t := turn.Turn{Kind: turn.Report, Time: at, Account: r.refusals[*r.done], Alias: "!", Failure: &turn.Failure{Code: "usage_limit_reached", Family: "mine"}}
	*r.done++
	return emit(t.Record())
}

func TestTurnsOfOwnSourceCountUnderAnySinkAndKeepWhatTheySay(t *testing.T) {
	for _, sink := range []slog.Handler{slog.DiscardHandler, slog.NewTextHandler(new(bytes.Buffer), &slog.HandlerOptions{Level: slog.LevelWarn})} {
		var memory stages.State
		chain := pipeline.Chain(sink, stages.Default(stages.Options{State: &memory})...)
		for _, own := range []refusals{{"a"}, {"a", "b"}} {
			_, err := pipeline.Replay(t.Context(), chain, nil, pipeline.Options{State: &memory, Sources: []pipeline.Source{own}})
			require.NoError(t, err)
		}
		snapshot := stages.Pool(&memory)
		require.Equal(t, []string{"a!", "b!"}, blocked(snapshot))
		row := snapshot.Next("mine")
		require.Equal(t, "mine", row.Family)
		require.Equal(t, 1, row.Block.Refusals)
	}
}

func TestAskAStore(t *testing.T) {
	location, ok := store.Parse("fixtures/stores/store.db")
	require.True(t, ok)
	var memory stages.State
	chain := pipeline.Chain(slog.DiscardHandler, stages.Default(stages.Options{State: &memory})...)
	_, err := pipeline.Replay(t.Context(), chain, nil, pipeline.Options{Sources: []pipeline.Source{store.New(location, store.Options{})}})
	require.NoError(t, err)
	require.Equal(t, []string{"b", "c", "f"}, blocked(stages.Pool(&memory)))
}
