package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages"
)

// entriesOf replays a store and an archive.
func entriesOf(t *testing.T, all ...pipeline.Stage) ([]string, error) {
	t.Helper()
	var out bytes.Buffer
	location, _ := store.Parse("../fixtures/stores/store.db")
	_, err := pipeline.Replay(t.Context(), pipeline.Chain(pipeline.JSON(&out), all...), []string{"../fixtures/recorded/pool_exhausted"},
		pipeline.Options{Sources: []pipeline.Source{store.New(location, store.Options{})}})
	return slices.Sorted(strings.Lines(out.String())), err
}

func TestAnotherOrderGivesTheSameEntriesOrAnError(t *testing.T) {
	want, err := entriesOf(t, stages.Default(stages.Options{})...)
	require.NoError(t, err)
	for i := range len(stages.Default(stages.Options{})) - 1 {
		all := stages.Default(stages.Options{})
		all[i], all[i+1] = all[i+1], all[i]
		if got, err := entriesOf(t, all...); pipeline.Check(all...) == nil {
			assert.Equal(t, want, got, all[i].Name())
		} else {
			assert.EqualError(t, err, fmt.Sprintf("the stage %s has to stand after %s", all[i].Name(), all[i+1].Name()))
		}
	}
}

func TestAChainThatLacksAStageSaysSo(t *testing.T) {
	for _, name := range []string{"normalize", "reduce", "classify", "describe"} {
		all := slices.DeleteFunc(stages.Default(stages.Options{}), func(s pipeline.Stage) bool { return s.Name() == name })
		_, err := entriesOf(t, all...)
		assert.ErrorContains(t, err, name)
	}
}

func TestCountTellsWhatEntersAndLeavesEachStage(t *testing.T) {
	twice := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		return errors.Join(next.Handle(ctx, r), next.Handle(ctx, r))
	})
	counted, flows := pipeline.Count([]pipeline.Stage{pipeline.Named("twice", twice), twice})
	slog.New(pipeline.Chain(pipeline.JSON(io.Discard), counted...)).Info("one")
	assert.Equal(t, []pipeline.Flow{{Stage: "twice", In: 1, Out: 2}, {Stage: "stage_2", In: 2, Out: 4}}, flows())
}

func TestNoTapShowsConversation(t *testing.T) {
	paths, err := filepath.Glob("../fixtures/recorded/*/*")
	require.NoError(t, err)
	for _, stage := range stages.Default(stages.Options{}) {
		var out bytes.Buffer
		all, err := pipeline.InsertAfter(stages.Default(stages.Options{}), stage.Name(), pipeline.Tap(pipeline.JSON(&out)))
		require.NoError(t, err)
		_, err = pipeline.Replay(t.Context(), pipeline.Chain(pipeline.JSON(io.Discard), all...), paths, pipeline.Options{})
		require.NoError(t, err)
		assert.Greater(t, strings.Count(out.String(), "\n"), 100, stage.Name())
		assert.NotRegexp(t, `(?i)canary|x-codex|!ERROR`, out.String(), stage.Name())
	}
}
