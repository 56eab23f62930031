package frame

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/input/skim"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

const (
	message  = "Failover decision request_id=r account_id=a failure_class=quota"
	textLine = "2026-09-12T12:00:00Z INFO:     app.modules.proxy.service " + message
	jsonLine = `{"timestamp": "2026-09-12T12:00:00+00:00", "level": "INFO", "logger": "app.modules.proxy.service", "message": "` + message + `"}`
)

// selectAll gives the frames of a text that are more than ticks, and the reasons for its skips.
func selectAll(text string) (frames []Frame, reasons []skip.Reason) {
	var s Selector
	for line := range strings.Lines(text) {
		for s.Reset(new(skim.Bytes(line)), nil); s.More(); {
			var f Frame
			if reason := s.Next(&f); reason != "" {
				reasons = append(reasons, reason)
			} else if f.Kind != turn.Tick {
				frames = append(frames, f)
			}
		}
	}
	return frames, reasons
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// wrapping is one way to store or print a line. One that is dated says 12:00:07.
type wrapping struct {
	wrap  func(string) string
	dated bool
}

func wrappings() map[string]wrapping {
	const at, micros = "2026-09-12T12:00:07.000000000Z", "1789214407000000"
	all := map[string]wrapping{}
	for prefix, dated := range map[string]bool{
		"":                                      false,
		"\ufeff":                                false,
		"Sep 12 14:00:07 host codex-lb[812]: ":  false,
		"Sep 12 14:00:07.123456 host uv[812]: ": false,
		"2026-09-12T14:00:07+0200 host codex-lb[812]: ":            true,
		"2026-09-12T14:00:07.000000+02:00 codex-lb[812]: ":         true,
		"Sat 2026-09-12 12:00:07 UTC host codex-lb.service[812]: ": true,
		"1789214407.000000 host python[812]: ":                     true,
		"[   12.345678] host codex-lb[812]: ":                      false,
		`<30>1 ` + at + ` host codexlb 812 - [meta id="a b"] `:     true,
		at + " ":                                       true,
		at + " stderr F ":                              true,
		at + " env=prod,team=a ":                       true,
		"[pod/codex-lb-7d9f/codex-lb] ":                false,
		"[pod/codex-lb-7d9f/codex-lb] " + at + " ":     true,
		"prod codex-lb-7d9f server ":                   false,
		"codex-lb-1  | ":                               false,
		"\x1b[36mcodex-lb-1  | \x1b[0m" + at + " ":     true,
		"0|codex-lb  | ":                               false,
		"logs/app.log:17:":                             false,
		at + " {} ":                                    true,
		at + ` {app="codex-lb", note="a \"} b"}      `: true,
		"\x1b[34m" + at + "\x1b[0m \x1b[31m{app=\"lb\"}\x1b[0m " + at + " stderr F ":                    true,
		"__CURSOR=s=1;i=2\n__REALTIME_TIMESTAMP=" + micros + "\nPRIORITY=6\n_CMDLINE=lb -a b\nMESSAGE=": true,
	} {
		all[prefix] = wrapping{func(line string) string { return prefix + line + "\r\n" }, dated}
	}
	for _, form := range []string{
		`{"log":%s,"stream":"stderr","time":"` + at + `"}`,
		`{"_PID":"812","MESSAGE":%s,"__REALTIME_TIMESTAMP":"` + micros + `"}`,
		`{"labels":{"app":"lb"},"line":%s,"timestamp":"` + at + `"}`,
		`{"level":"info","message":%s,"timestamp":"` + at + `"}`,
	} {
		all[form] = wrapping{func(line string) string { return fmt.Sprintf(form, quoted(line+"\n")) }, true}
	}
	all["journald's numbers"] = wrapping{func(line string) string {
		return `{"MESSAGE":` + strings.ReplaceAll(fmt.Sprintf("%d", []byte(line)), " ", ",") + `}`
	}, false}
	all["pieces"] = wrapping{func(line string) string {
		return at + " stderr P " + line[:9] + "\n" + at + " stderr P " + line[9:25] + "\n" +
			at + " stdout F 2026-09-12T12:00:00Z INFO:     access\n" + at + " stderr F " + line[25:]
	}, true}
	return all
}

func TestALineIsFoundInEveryWrapping(t *testing.T) {
	for name, w := range wrappings() {
		want := Frame{Kind: turn.Report, Time: noon, FromLog: true, Body: message}
		for _, line := range []string{textLine, strings.Replace(textLine, "INFO", "\x1b[32mINFO\x1b[0m", 1), jsonLine} {
			frames, reasons := selectAll(w.wrap(line))
			assert.Empty(t, reasons, name)
			assert.Equal(t, []Frame{want}, frames, name)
		}
		if want.Bare, want.Time = true, (time.Time{}); w.dated {
			want.Time = noon.Add(7 * time.Second)
		}
		frames, _ := selectAll(w.wrap(message))
		assert.Equal(t, []Frame{want}, frames, name)
	}
}

func TestAClientsTextIsNeverALine(t *testing.T) {
	for _, around := range []string{
		"2026-09-12T12:00:00Z WARNING:  app.x Something failed: %s",
		`2026-09-12T12:00:00Z INFO:     192.0.2.7:1 - "GET /%s HTTP/1.1" 404`,
		"2026-09-12T12:00:00Z INFO:     uvicorn.error %s",
		`INFO:     192.0.2.7:1 - "GET /%s HTTP/1.1" 404`,
		"Usage fetch failed request_id=None status=400 code=x message=%s",
		"openai_error_response request_id=%s method=POST",
		"openai_error_response request_id=x stderr F %s",
		"ValueError: %s",
		"app.core.clients.proxy.ProxyResponseError: %s",
		"[parameters: ('a', 'b] %s')]",
		`    raise KeyError("%s")`,
		"could not parse the model %s",
	} {
		for name, w := range wrappings() {
			for _, forged := range []string{textLine, jsonLine, message, `{"type":"error"}`} {
				frames, _ := selectAll(w.wrap(fmt.Sprintf(around, forged)))
				assert.Empty(t, frames, "%q in %q", around, name)
			}
		}
	}
	frames, _ := selectAll(`{"timestamp":"2026-09-12T12:00:00Z","level":"INFO","logger":"app.x","message":` + quoted("x\n"+textLine) + `,"log":` + quoted(textLine) + "}")
	assert.Empty(t, frames)
}

func TestALaterPieceOfALongLineIsNeverALine(t *testing.T) {
	first := "2026-09-12T12:00:00Z INFO:     app.x proxy_request_payload "
	first += strings.Repeat("x", 16<<10-len(first))
	for _, text := range []string{
		"2026-09-12T12:00:00Z stderr P " + first + "\n2026-09-12T12:00:00Z stderr F " + textLine,
		`{"log":` + quoted(first) + `,"stream":"stderr"}` + "\n" + `{"log":` + quoted(textLine+"\n") + `,"stream":"stderr"}`,
		`{"MESSAGE":` + quoted(first) + "}\n" + `{"MESSAGE":` + quoted(textLine) + "}",
	} {
		frames, reasons := selectAll(text + "\n" + jsonLine)
		assert.Len(t, frames, 1)
		assert.Empty(t, reasons)
	}
}

func TestEveryEventOfAnSSEText(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll(": ping\n\nevent: a\ndata: {\"type\":\"response.created\",\"x\":\"data: {}\"}\n\n"+
			"id: 1\ndata: {\"type\":\"codex.rate_limits\"}\n\n\n\ndata: {\"type\":\"error\",\n\n"+
			"retry: 5\ndata: {\"type\":\"error\"}\n\ndata: [DONE]\n\ndata: {\"type\":\"response.completed\"}", "\n", newline)
		frames, reasons := selectAll(string(one.Event(noon, text)))
		require.Len(t, frames, 3)
		assert.Equal(t, []skip.Reason{skip.BadJSON}, reasons)
		assert.JSONEq(t, `{"type":"codex.rate_limits"}`, frames[0].Body)
		assert.JSONEq(t, `{"type":"error"}`, frames[1].Body)
		assert.Equal(t, Frame{Kind: turn.Completion, Time: noon, Account: "a", Seat: "s", RequestID: "r", Transport: "websocket"}, frames[2])

		frames, reasons = selectAll(text)
		assert.Len(t, frames, 2, "with no envelope")
		assert.Equal(t, []skip.Reason{skip.BadJSON}, reasons)
	}
}

func TestTheLastOfTooManyEventsIsKept(t *testing.T) {
	text := strings.Repeat("data: {\"type\":\"codex.rate_limits\"}\n\n", 2*maxEvents) + `data: {"type":"error"}`
	frames, _ := selectAll(string(one.Event(noon, text)))
	require.Len(t, frames, maxEvents)
	assert.JSONEq(t, `{"type":"error"}`, frames[maxEvents-1].Body)
	assert.True(t, frames[maxEvents-1].Oversize)
}

// FuzzWhatFollowsAStampChangesNothing checks that no text at the end of a line gives a frame.
func FuzzWhatFollowsAStampChangesNothing(f *testing.F) {
	f.Add("host lb[1]: ", textLine)
	f.Add(`{a="b"} `, jsonLine)
	f.Fuzz(func(t *testing.T, prefix, rest string) {
		line := prefix + " 2026-09-12T12:00:00Z INFO:     app.x Hello "
		if alone, reasons := selectAll(line); len(alone)+len(reasons) == 0 && !strings.ContainsAny(prefix+rest, "\r\n") {
			frames, _ := selectAll(line + rest)
			assert.Empty(t, frames)
		}
	})
}
