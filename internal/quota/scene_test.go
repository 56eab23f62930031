package quota_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// sceneStart is a whole minute. Scenes count seconds from it.
const sceneStart = 1789200000

// scene feeds events through the real chain, as account "a" unless told otherwise.
type scene struct {
	*testing.T
	synth.Turn
	state stages.State
	chain slog.Handler
	out   bytes.Buffer
	level slog.LevelVar
	skips []string
	// tracked holds what Track gave, but for heartbeats.
	tracked []slog.Record
}

func sceneOf(t *testing.T, accounts ...stages.Account) *scene {
	t.Helper()
	s := &scene{T: t, Turn: synth.Turn{Account: "a", Seat: "s"}}
	s.level.Set(slog.LevelDebug)
	s.build(accounts)
	return s
}

// restart goes on from a saved state.
func (s *scene) restart() {
	saved, err := json.Marshal(&s.state)
	require.NoError(s, err)
	s.state = stages.State{}
	require.NoError(s, json.Unmarshal(saved, &s.state))
	s.build(nil)
}

func (s *scene) build(accounts []stages.Account) {
	opts := stages.Options{State: &s.state, Accounts: accounts, OnSkip: func(n pipeline.Skip) { s.skips = append(s.skips, string(n.Reason)) }}
	keep := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		if pool.SnapshotOf(r) == nil {
			s.tracked = append(s.tracked, r)
		}
		return next.Handle(ctx, r)
	})
	s.chain = pipeline.Chain(slog.NewJSONHandler(&s.out, &slog.HandlerOptions{Level: &s.level}), stages.Select(opts), stages.Normalize(opts),
		stages.Reduce(opts), stages.Classify(), stages.Dedupe(opts), stages.Track(opts), keep, stages.Describe(), stages.Guard(opts))
}

// quiet turns the heartbeats off.
func (s *scene) quiet() { s.level.Set(slog.LevelInfo) }

func sceneTime(second int) time.Time { return time.Unix(sceneStart+int64(second), 0) }

func (s *scene) as(account, seat, request string) *scene {
	s.Turn = synth.Turn{Account: account, Seat: seat, RequestID: request}
	return s
}

func (s *scene) line(line []byte) {
	r := slog.NewRecord(sceneTime(1e9), slog.LevelInfo, "", 0)
	r.AddAttrs(stages.Line(line))
	require.NoError(s, s.chain.Handle(s.Context(), r))
}

// event takes JSON in which T+n stands for the nth second of the scene.
func (s *scene) event(second int, text string) {
	for {
		before, after, found := strings.Cut(text, "T+")
		if !found {
			break
		}
		var n int
		_, err := fmt.Sscanf(after, "%d", &n)
		require.NoError(s, err)
		text = before + fmt.Sprint(sceneStart+n) + strings.TrimPrefix(after, fmt.Sprint(n))
	}
	s.line(s.Event(sceneTime(second), text))
}

func (s *scene) reading(second int, limits string, more ...string) {
	s.event(second, `{"type":"codex.rate_limits","rate_limits":{`+limits+`}`+strings.Join(append([]string{""}, more...), ",")+`}`)
}

func (s *scene) refusal(second int, fields ...string) {
	s.event(second, `{"type":"error","status_code":429,"error":{`+strings.Join(append(fields, `"type":"usage_limit_reached"`), ",")+`}}`)
}

func (s *scene) request(second int, model string) { s.line(s.Request(sceneTime(second), model, "")) }

func (s *scene) logged(second int, message string) {
	s.line([]byte(sceneTime(second).UTC().Format(time.RFC3339) + " INFO:     app.modules.proxy.service " + message))
}

func (s *scene) wait(second int) {
	require.NoError(s, s.chain.Handle(s.Context(), stages.Tick(sceneTime(second))))
}

func (s *scene) snapshot() *pool.Snapshot { return new(stages.Pool(&s.state)) }

// rows spells the state, as in "a/s codex blocked 5h=100".
func (s *scene) rows() (rows []string) {
	for _, r := range s.snapshot().Rows {
		row := fmt.Sprintf("%s/%s %s %s", r.Account, r.Seat, r.Family, r.State)
		for _, w := range r.Windows {
			row += fmt.Sprintf(" %s=%g", w.Kind, *w.Used)
		}
		rows = append(rows, row)
	}
	return rows
}

// entries spells some fields of the entries of some kinds, with instants as scene seconds.
func (s *scene) entries(kinds string, keys ...string) (found []string) {
	for line := range bytes.Lines(s.out.Bytes()) {
		var e map[string]any
		require.NoError(s, json.Unmarshal(line, &e))
		if !strings.Contains(" "+kinds+" ", fmt.Sprintf(" %s ", e[field.Event])) {
			continue
		}
		at, err := time.Parse(time.RFC3339, e["time"].(string))
		require.NoError(s, err)
		text := fmt.Sprintf("%d %s", at.Unix()-sceneStart, e[field.Event])
		for _, key := range keys {
			value, ok := e[field.Prefix+key]
			if t, _ := field.TypeOf(field.Prefix + key); ok && t == field.Instant {
				value = int(value.(float64)) - sceneStart
			}
			if ok {
				text += fmt.Sprintf(" %v", value)
			}
		}
		found = append(found, text)
	}
	return found
}

func (s *scene) blocks() []string {
	return s.entries("blocked unblocked", "block.reason", "block.window", "block.until", "block.end")
}
