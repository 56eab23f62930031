package frame

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

var (
	noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)
	one  = synth.Turn{Account: "a", Seat: "s", RequestID: "r"}
)

func selectLine(line []byte) (f Frame, reason skip.Reason) {
	s := Selector{}
	// The last reading is by a selector that has learnt from a line that did not matter, and from this one.
	for _, text := range []skim.Bytes{one.Delta(noon, "x"), line, line} {
		f, reason = Frame{}, ""
		if s.Reset(&text, nil); s.More() {
			reason = s.Next(&f)
		}
	}
	return f, reason
}

func TestOnlyTheTopLevelTypeClassifies(t *testing.T) {
	for text, want := range map[string]turn.Kind{
		`{"type":"codex.rate_limits"}`:                                  turn.Report,
		`{"error":{},"\u0074ype" : "\u0065rror"}`:                       turn.Report,
		`{"response":{"type":"x"},"type":"response.failed"}`:            turn.Report,
		"event: x\ndata: {\"a\":1,\r\ndata: \"type\":\"error\"}\n\n":    turn.Report,
		": ping\rdata:{\"type\":\"error\"}\r\r":                         turn.Report,
		`{"response":{"error":{}},"type":"response.completed"}`:         turn.Completion,
		`{"item":{"type":"error"},"type":"response.output_item.done"}`:  turn.Tick,
		`{"error":{"code":"x"},"type":"response.mcp_call.failed"}`:      turn.Tick,
		`{"type":"response.output_text.delta","delta":"{\"type\":\"e"}`: turn.Tick,
		"event: error\ndata: [DONE]\n\n":                                turn.Tick,
		`closed: {"type":"error"}`:                                      turn.Tick,
		``:                                                              turn.Tick,
	} {
		f, reason := selectLine(one.Event(noon, text))
		require.Empty(t, reason, text)
		assert.Equal(t, want, f.Kind, text)
		assert.Equal(t, noon, f.Time)
	}
}

func TestRequestKeepsOnlyItsModelAndPrewarmFlag(t *testing.T) {
	f, _ := selectLine(one.Send(noon, `{"input":[{"model":"decoy","generate":true}],"generate":false,"model":"m","type":"response.create"}`))
	assert.Equal(t, Frame{Kind: turn.Request, Time: noon, Account: "a", Seat: "s", RequestID: "r", Transport: "websocket", Model: "m", Prewarm: true}, f)

	f, _ = selectLine(one.Send(noon, `{"type":"error","error":{"type":"usage_limit_reached"}}`))
	assert.Equal(t, Frame{Time: noon}, f, "what the client sends is never an event")
}

func TestEventKeepsNoConversation(t *testing.T) {
	huge := strings.Repeat("CANARY ", 1<<20)
	f, _ := selectLine(one.Event(noon, `{"response":{"instructions":"`+huge+`","error":{"message":"`+huge+`","code":"c"}},"type":"response.failed"}`))
	assert.JSONEq(t, `{"response":{"error":{"code":"c"}},"type":"response.failed"}`, f.Body)
	assert.False(t, f.Oversize)

	f, _ = selectLine(one.Event(noon, `{"type":"error","extra":"`+huge+`","status":429}`))
	assert.JSONEq(t, `{"type":"error","status":429}`, f.Body)
	assert.True(t, f.Oversize)
}

func TestBadLines(t *testing.T) {
	good := string(one.Delta(noon, "x"))
	stamped := func(text string) string { return strings.Replace(good, "2026-09-12T12:00:00.000000+00:00", text, 1) }
	for line, want := range map[string]skip.Reason{
		good[:200]:        skip.BadJSON,
		good[:230] + good: skip.BadJSON,
		string(one.Event(noon, `{"type":"error",`)): skip.BadJSON,
		strings.Repeat("[", 1_000_000):              skip.NotARecord,
		`{"name":"package.json"}`:                   skip.NotARecord,
		`{"timestamp":"2026-09-12T12:00:00Z","type":"event_msg","payload":{"type":"error"}}`: skip.CodexRollout,
		`{"timestamp":"2026-09-12T12:00:00Z","level":"info","msg":"another program"}`:        skip.NotARecord,
		`{"log":"another program\n"}`: skip.NotARecord,
		`{"log":"{'a': 1}\n"}`:        skip.NotARecord,
		"lb | " + jsonLine[:90]:       skip.BadJSON,
		"lb | " + jsonLine[:120] + strings.Repeat("x", maxText) + `"}`: skip.NotARecord,
		"hello": skip.NotARecord,
		strings.Replace(good, "server_to", "x", 1): skip.BadDirection,
		stamped("1970-01-01T00:00:00Z"):            skip.BadTimestamp,
		stamped("2026-09-12T12:00:00"):             skip.BadTimestamp,
		stamped("12/09/2026 12:00"):                skip.BadTimestamp,
	} {
		_, reason := selectLine([]byte(line))
		assert.Equal(t, want, reason, line)
	}
}

func TestSpellingsOfOneInstant(t *testing.T) {
	for _, text := range []string{
		"2026-09-12T12:00:00Z", "2026-09-12 12:00:00+00:00", "2026-09-12t12:00:00z", "2026-09-12T14:00:00+0200", "2026-09-12 07:00:00-05", "2026-09-12 12:00:00 UTC",
	} {
		got, _ := parseTime([]byte(text))
		assert.Equal(t, noon, got, text)
	}
}

func TestAStampInTheSameSecondParsesAsItWouldAlone(t *testing.T) {
	var stamps lastSecond
	for _, rest := range []string{"0.250000+00:00", "0.999999+00:00", "0.000001+00:00", "0.00000x+00:00", "0.+00001+00:00", "0.000001+01:00", "1.000001+00:00", "1+00:00"} {
		text := []byte("2026-09-12T12:00:0" + rest)
		want, _ := parseTime(text)
		got, _ := stamps.parse(text)
		assert.Equal(t, want, got, rest)
	}
}

func TestAKnownStartHidesNoLaterEvent(t *testing.T) {
	var s Selector
	kindOf := func(text string) turn.Kind {
		var f Frame
		s.Reset(new(skim.Bytes(one.Event(noon, text))), nil)
		require.Empty(t, s.Next(&f), text)
		require.Equal(t, noon, f.Time)
		return f.Kind
	}
	for tick, event := range map[string]string{
		`{"type":"err"}`:                               `{"type":"error"}`,
		`{"item":{"type":"x"},"type":"\u0078"}`:        `{"item":{"type":"x"},"type":"error"}`,
		"event: \"x\"\ndata: {\"type\":\"\\u0078\"}\n": "event: \"x\"\ndata: {\"type\":\"error\"}\n",
	} {
		assert.Equal(t, []turn.Kind{turn.Tick, turn.Tick, turn.Report}, []turn.Kind{kindOf(tick), kindOf(tick), kindOf(event)}, tick)
	}
}

func TestALineThatDoesNotMatterAllocatesNothing(t *testing.T) {
	lines := [][]byte{one.Delta(noon, "x"), one.Event(noon, "event: response.created\ndata: {\"type\":\"response.created\"}\n\n")}
	var s Selector
	var f Frame
	var source skim.Bytes
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		for _, source = range lines {
			if s.Reset(&source, nil); !s.More() || s.Next(&f) != "" {
				t.Error("the line was not read")
			}
		}
	}))
}
