package pipeline_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/stagetest"
	"github.com/quotalog/quotalog/stages"
)

var noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)

// write makes an archive with an error at each of some seconds past noon.
func write(t *testing.T, path string, seconds ...int) {
	t.Helper()
	var data []byte
	for _, s := range seconds {
		data = append(data, synth.Member(synth.Turn{RequestID: fmt.Sprint(s)}.Overload(noon.Add(time.Duration(s)*time.Second)))...)
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, data, 0o600))
}

// replay gives the seconds of the errors that come out.
func replay(t *testing.T, opts pipeline.Options, paths ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	_, err := pipeline.Replay(t.Context(), pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{})...), paths, opts)
	var seconds []string
	for _, m := range regexp.MustCompile(`request_id":"(.*?)"`).FindAllStringSubmatch(out.String(), -1) {
		seconds = append(seconds, m[1])
	}
	return strings.Join(seconds, " "), err
}

func TestFoldersAreMergedByTime(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "one/2026-09-12T12.jsonl.gz", 1, 5, 3599)
	write(t, "one/2026-09-12T13.jsonl.gz", 3598, 3700)
	write(t, "one/2026-09-12T13.jsonl.gz.corrupt-20260912T130000Z", 3598)
	write(t, "one/.2026-09-12T13.jsonl.gz.recovered-20260912T130000Z", 3598)
	write(t, "two/2026-09-12T12.jsonl.gz", 2, 3)
	write(t, "two/2026-09-12T15.jsonl.gz", 11000)
	write(t, "two/kept.JSONL.GZ", 4, 9000)

	got, err := replay(t, pipeline.Options{}, "two", "one", "./one/2026-09-12T12.jsonl.gz")
	require.NoError(t, err)
	assert.Equal(t, "1 2 3 4 5 3598 3599 3700 9000 11000", got)

	got, err = replay(t, pipeline.Options{Since: noon.Add(90 * time.Minute), Until: noon.Add(3600 * time.Second)}, "one")
	require.NoError(t, err)
	assert.Equal(t, "3598", got)
}

func TestABadPathLosesNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "good/2026-09-12T12.jsonl.gz", 1)
	require.NoError(t, os.Mkdir("empty", 0o700))
	require.NoError(t, os.WriteFile("notes.txt", []byte("CANARY\n"), 0o600))
	got, err := replay(t, pipeline.Options{}, "missing", "empty", "notes.txt", "good")
	assert.Equal(t, "1", got)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, "empty: the folder holds no archive files")
	require.ErrorContains(t, err, "notes.txt: no line is a record")
	assert.NotContains(t, err.Error(), "CANARY")
}

func TestSinksAreSoundHandlers(t *testing.T) {
	stagetest.Conform(t, pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error { return next.Handle(ctx, r) }))

	var out bytes.Buffer
	slog.New(pipeline.Console(&out, true)).With("a", 1).Info("own record")
	assert.Regexp(t, "\x1b.*own record.*a=", out.String())
}
