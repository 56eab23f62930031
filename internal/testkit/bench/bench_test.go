package bench

import (
	"flag"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

var archive = flag.String("archive", "", "a folder of archives to use in place of the synthetic one")

func folder(b *testing.B) string {
	b.Helper()
	if *archive != "" {
		return *archive
	}
	dir := b.TempDir()
	_, err := synth.Traffic{
		Seed: 1, Accounts: 8, Responses: 1600, Start: time.Date(2026, 9, 12, 7, 0, 0, 0, time.UTC), Span: 4 * time.Hour,
		Burn: 0.5, Deltas: 184, Bulk: 40_000,
	}.Write(dir)
	require.NoError(b, err)
	return dir
}

// join writes a folder's archives to one file, inflated unless its name ends in .gz.
func join(b *testing.B, dir, name string) string {
	b.Helper()
	out, err := os.Create(filepath.Join(b.TempDir(), name))
	require.NoError(b, err)
	for _, path := range archives(b, dir) {
		f, err := os.Open(path)
		require.NoError(b, err)
		var content io.Reader = f
		if !strings.HasSuffix(name, ".gz") {
			content, err = gzip.NewReader(f)
			require.NoError(b, err)
		}
		_, err = io.Copy(out, content)
		require.NoError(b, err)
		require.NoError(b, f.Close())
	}
	require.NoError(b, out.Sync())
	require.NoError(b, out.Close())
	return out.Name()
}

// cat gives a pipe that the program of that name writes a file to, as in a shell.
func cat(b *testing.B, path string) io.Reader {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), "cat", path)
	pipe, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() })
	return pipe
}

// BenchmarkCommands compares each command with inflating alone.
func BenchmarkCommands(b *testing.B) {
	binary, dir := build(b), folder(b)
	all, oneFile, plain := pieces(b, dir), join(b, dir, "all.jsonl.gz"), join(b, dir, "all.jsonl")
	loki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusNoContent)
	}))
	defer loki.Close()

	for _, run := range [][]string{
		{"replay", "replay", "--format=json", dir},
		{"one-file", "replay", "--format=json", oneFile},
		{"console", "replay", dir},
		{"push", "replay", "--loki.max-age=0", "--loki.url", loki.URL, dir},
		{"plain", "replay", "--format=json", plain},
		{"pipe", "replay", "--format=json", "-"},
		{"status", "status", "--at=end", dir},
		{"next", "next", "--at=end", dir},
		{"probe", "probe", dir},
	} {
		b.Run(run[0], func(b *testing.B) {
			compare(b, "x-inflate", func() cost { return timeCall(func() { inflate(b, all) }) }, func() cost {
				var stdin io.Reader
				if run[0] == "pipe" {
					stdin = cat(b, oneFile)
				}
				return timeCommand(b, stdin, append([]string{binary}, run[1:]...)...)
			})
		})
	}
	secondAnswers(b, binary, dir)
}

func BenchmarkStartUp(b *testing.B) {
	binary := build(b)
	for b.Loop() {
		timeCommand(b, nil, binary, "replay", "../../../fixtures/incident.jsonl")
	}
}

// BenchmarkChain runs in this process, so that it can be profiled.
func BenchmarkChain(b *testing.B) {
	dir, all := folder(b), stages.Default
	for name, chain := range map[string]func() []pipeline.Stage{
		"whole": func() []pipeline.Stage { return all(stages.Options{}) },
		"untracked": func() []pipeline.Stage {
			var opts stages.Options
			return []pipeline.Stage{
				stages.Select(opts), stages.Normalize(opts), stages.Reduce(opts), stages.Classify(), stages.Dedupe(opts), stages.Describe(), stages.Guard(opts),
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := pipeline.Replay(b.Context(), pipeline.Chain(pipeline.JSON(io.Discard), chain()...), []string{dir}, pipeline.Options{})
				require.NoError(b, err)
			}
		})
	}
}

// BenchmarkPassThrough logs a program's own record, with and without the chain in front.
func BenchmarkPassThrough(b *testing.B) {
	sink := pipeline.JSON(io.Discard)
	for name, handler := range map[string]slog.Handler{"bare": sink, "chained": pipeline.Chain(sink, stages.Default(stages.Options{})...)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			logger := slog.New(handler)
			for b.Loop() {
				logger.LogAttrs(b.Context(), slog.LevelInfo, "served", slog.String("path", "/"), slog.Int("status", 200), slog.Bool("cached", true))
			}
		})
	}
}
