package frame

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/stages/turn"
)

type object = map[string]any

// decodeFully is the plain way to read an archive line, with the standard
// library. It reports false for a line that it has no opinion on.
func decodeFully(line []byte) (f Frame, event object, ok bool) {
	record, ok := decodeObject(string(line))
	payload, _ := record["payload"].(object)
	text := func(o object, key string) string { s, _ := o[key].(string); return s }
	at, err := time.Parse(time.RFC3339, text(record, "timestamp"))
	if !ok || err != nil || at.Before(earliest) || at.After(noon) || record["status_code"] != nil && record["status_code"] != 200.0 {
		return f, nil, false
	}
	event = payload
	if carried, isText := payload["text"].(string); isText {
		if carried = strings.TrimLeft(carried, " \t\r\n"); !strings.HasPrefix(carried, "{") {
			var data []string
			for _, field := range regexp.MustCompile("\r\n|[\r\n]").Split(carried, -1) {
				if value, isData := strings.CutPrefix(field, "data:"); isData {
					data = append(data, value)
				} else if field == "" && strings.HasPrefix(strings.TrimLeft(strings.Join(data, ""), " \t"), "{") {
					break // the first event is compared
				} else if field == "" {
					data = nil
				}
			}
			carried = strings.Join(data, "\n")
		}
		if event, ok = decodeObject(carried); len(payload) > 1 || !ok && strings.HasPrefix(strings.TrimSpace(carried), "{") {
			return f, nil, false
		}
	}
	kind := text(event, "type")
	_, hasError := event["error"].(object)
	switch direction := text(record, "direction"); {
	case direction == toServer && (kind == "response.create" || kind == "" && text(event, "model") != ""):
		f.Kind, f.Model, f.Prewarm = turn.Request, text(event, "model"), event["generate"] == false
	case direction == toServer:
	case direction != toCodex, kind != "codex.rate_limits" && (strings.Contains(kind, "_limit") || strings.Contains(kind, "quota")):
		return f, nil, false
	case kind == "response.completed":
		f.Kind = turn.Completion
	case kind == "codex.rate_limits", kind == "error", kind == "response.failed", kind == "" && hasError:
		f.Kind = turn.Report
	}
	if f.Time = at.UTC(); f.Kind != turn.Tick {
		f.Account, f.RequestID, f.Transport = text(record, "account_id"), text(record, "request_id"), text(record, "transport")
	}
	return f, event, max(len(f.Account), len(f.RequestID), len(f.Transport), len(f.Model)) < maxField
}

// decodeObject refuses repeated keys and text outside Unicode, on which decoders differ.
func decodeObject(text string) (o object, ok bool) {
	if json.Unmarshal([]byte(text), &o) != nil || !utf8.ValidString(text) || strings.Contains(strings.ToLower(text), `\ud`) {
		return nil, false
	}
	tokens := func(text []byte) (n int) {
		for d := json.NewDecoder(bytes.NewReader(text)); ; n++ {
			if _, err := d.Token(); err != nil {
				return n
			}
		}
	}
	again, _ := json.Marshal(o)
	return o, tokens(again) == tokens([]byte(text))
}

func requireAgreement(t *testing.T, line []byte) {
	t.Helper()
	got, reason := selectLine(line)
	want, event, ok := decodeFully(line)
	if !ok {
		return
	}
	require.Empty(t, reason)
	if want.Kind == turn.Report {
		var body object
		require.NoError(t, json.Unmarshal([]byte(got.Body), &body), got.Body)
		for _, key := range []string{"rate_limits", "additional_rate_limits", "credits", "headers", "plan_type", "status_code"} {
			require.Equal(t, event[key], body[key], key)
		}
		wantError, _ := event["error"].(object)
		gotError, _ := body["error"].(object)
		require.Equal(t, wantError["code"], gotError["code"])
	}
	want.Body, want.Seat, want.Status, want.Model = got.Body, got.Seat, got.Status, cmp.Or(want.Model, got.Model)
	require.Equal(t, want, got)
}

func FuzzLineAgreesWithAFullDecode(f *testing.F) {
	paths, err := filepath.Glob("../../../fixtures/cases/*.jsonl")
	require.NoError(f, err)
	require.NotEmpty(f, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(f, err)
		for line := range bytes.Lines(content) {
			f.Add(line)
		}
	}
	f.Add([]byte(`{"log":"2026-09-12T12:00:00Z INFO: app.x No account selected model=m\n"}`))
	f.Add([]byte(`data: {"type":"error"}`))
	f.Fuzz(requireAgreement)
}

// This one mutates inside the payload's text, which the other seldom gets to.
func FuzzFrameAndSSEAgreeWithAFullDecode(f *testing.F) {
	for _, seed := range []string{
		`{"error":{"code":"c","message":"m"},"headers":{"a":"b"},"type":"error"}`,
		"event: x\r\ndata: {\"rate_limits\":null,\ndata:\"type\":\"codex.rate_limits\"}\n\n",
		`{"input":["\"model\":\"x\""],"model":"m","generate":false,"type":"response.create"}`,
		`{"response":{"error":null},"type":"response.completed"}`,
		`{"type":"response.output_text.delta","delta":"\"type\":\"error\""}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		requireAgreement(t, one.Event(noon, text))
		requireAgreement(t, one.Send(noon, text))
	})
}
