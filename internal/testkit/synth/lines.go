// Package synth makes synthetic codex-lb archives for tests and benchmarks.
// Every prompt and output in them holds the word CANARY.
package synth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// Turn makes the archive lines of one request. Each ends with a newline.
type Turn struct {
	Account, Seat, RequestID string
	// Padding is added to the request headers, as JSON members that each end with a comma.
	Padding string
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

func (t Turn) line(at time.Time, direction, frame string) []byte {
	return fmt.Appendf(nil, `{"account_id":%s,"direction":%q,"extra":{"frame_type":"text"},`+
		`"headers":{"Authorization":"[redacted]",%s"x-codex-installation-id":%s},"kind":"responses","method":"GET",`+
		`"payload":{"text":%s},"request_id":%s,"status_code":null,"timestamp":%q,"transport":"websocket",`+
		`"url":"wss://chatgpt.com/backend-api/codex/responses"}`+"\n",
		quote(t.Account), direction, t.Padding, quote(t.Seat), quote(frame), quote(t.RequestID), at.UTC().Format("2006-01-02T15:04:05.000000+00:00"))
}

// Send gives a frame from the client.
func (t Turn) Send(at time.Time, frame string) []byte { return t.line(at, "codex_to_server", frame) }

// Event gives a frame from upstream.
func (t Turn) Event(at time.Time, event string) []byte { return t.line(at, "server_to_codex", event) }

// Request gives the start of the turn.
func (t Turn) Request(at time.Time, model, prompt string) []byte {
	return t.Send(at, fmt.Sprintf(`{"type":"response.create","input":[{"role":"user","content":%s}],"model":%q}`, quote("CANARY "+prompt), model))
}

// Delta gives a piece of output.
func (t Turn) Delta(at time.Time, text string) []byte {
	return t.Event(at, fmt.Sprintf(`{"type":"response.output_text.delta","delta":%s}`, quote("CANARY "+text)))
}

// Completion gives the end of the turn.
func (t Turn) Completion(at time.Time) []byte {
	return t.Event(at, `{"type":"response.completed","response":{"error":null,"output":["CANARY"]}}`)
}

// Window is a quota window. One with no Minutes is absent.
type Window struct {
	Used    float64
	Minutes int
	ResetAt time.Time
}

func (w Window) json() string {
	if w.Minutes == 0 {
		return "null"
	}
	return fmt.Sprintf(`{"used_percent":%g,"window_minutes":%d,"reset_at":%d}`, w.Used, w.Minutes, w.ResetAt.Unix())
}

// Reading gives a codex.rate_limits event that allows the turn.
func (t Turn) Reading(at time.Time, primary, secondary Window) []byte {
	return t.Event(at, fmt.Sprintf(`{"type":"codex.rate_limits","plan_type":"plus","rate_limits":{"allowed":true,"limit_reached":false,`+
		`"primary":%s,"secondary":%s},"additional_rate_limits":null,"credits":{"has_credits":false,"unlimited":false,"balance":"0"}}`,
		primary.json(), secondary.json()))
}

// Refusal gives a 429 frame for a full window, of five hours unless it says otherwise.
func (t Turn) Refusal(at time.Time, full Window) []byte {
	return t.Event(at, fmt.Sprintf(`{"type":"error","status_code":429,"error":{"type":"usage_limit_reached","message":"CANARY",`+
		`"plan_type":"plus","resets_at":%[1]d},"headers":{"X-Codex-Active-Limit":"premium","X-Codex-Primary-Used-Percent":"100",`+
		`"X-Codex-Primary-Window-Minutes":"%[2]d","X-Codex-Primary-Reset-At":"%[1]d"}}`, full.ResetAt.Unix(), cmp.Or(full.Minutes, 300)))
}

// Overload gives an error that is no refusal.
func (t Turn) Overload(at time.Time) []byte {
	return t.Event(at, `{"type":"error","error":{"type":"service_unavailable_error","code":"server_is_overloaded","message":"CANARY"}}`)
}

var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Member gives lines as one gzip member, flushed before its end as codex-lb's are.
func Member(lines ...[]byte) []byte {
	var out bytes.Buffer
	w := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(&out)
	// A buffer takes every write.
	_, _ = w.Write(bytes.Join(lines, nil))
	_ = w.Flush()
	_ = w.Close()
	return out.Bytes()
}

// FileName gives the name of the archive that holds an instant.
func FileName(at time.Time) string { return at.UTC().Format("2006-01-02T15") + ".jsonl.gz" }
