package synth

import (
	"encoding/base64"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Traffic describes requests that arrive evenly at a pool. Every third account
// has only a weekly window.
type Traffic struct {
	Seed                uint64
	Accounts, Responses int
	Start               time.Time
	Span                time.Duration
	// Burn is the mean percent of a window that a response uses.
	Burn float64
	// Deltas is the mean number of output frames in a response; real ones have about 184.
	Deltas int
	// Bulk is the size of the instructions, which a response holds four times; about 40,000 is real.
	Bulk int
}

// Truth is what a Traffic's lines hold.
type Truth struct {
	Accounts                   []string
	Readings, Refusals, Errors int
	Episodes                   []*Episode
	// End is the time of the last line.
	End time.Time
}

// Episode is a time in which an account was blocked.
type Episode struct {
	Account, Window string
	From, Until     time.Time
	Refusals        int
}

type account struct {
	id, seat string
	window   Window
	episode  *Episode
}

// Lines gives each line with its time, and fills truth as it goes.
func (t Traffic) Lines(truth *Truth) iter.Seq2[time.Time, []byte] {
	return func(yield func(time.Time, []byte) bool) {
		g := generator{Traffic: t, rng: rand.New(rand.NewPCG(t.Seed, 0)), truth: truth, yield: yield}
		g.instructions = g.prose(t.Bulk)
		accounts := make([]*account, t.Accounts)
		for i := range accounts {
			a := &account{id: g.uuid(), seat: g.uuid(), window: Window{Used: 20 + 70*g.rng.Float64(), Minutes: 300}}
			if i%3 == 0 {
				a.window.Minutes = 10080
			}
			a.window.ResetAt = t.Start.Add(time.Duration(10+g.rng.IntN(a.window.Minutes-10)) * time.Minute).Truncate(time.Second)
			accounts[i], truth.Accounts = a, append(truth.Accounts, a.id)
		}
		for n := 0; n < t.Responses && !g.stopped; n++ {
			if due := t.Start.Add(t.Span / time.Duration(t.Responses) * time.Duration(n)).Truncate(time.Microsecond); due.After(truth.End) {
				truth.End = due
			}
			g.serve(accounts[g.rng.IntN(len(accounts))])
		}
	}
}

// Write puts the traffic in a folder, in hourly files with 1.23 lines a gzip member.
func (t Traffic) Write(folder string) (Truth, error) {
	var truth Truth
	var name string
	var file []byte
	var batch [][]byte
	rng := rand.New(rand.NewPCG(t.Seed, 1))
	endMember := func() {
		if len(batch) > 0 {
			file, batch = append(file, Member(batch...)...), nil
		}
	}
	endFile := func() error {
		if endMember(); name == "" {
			return os.MkdirAll(folder, 0o700)
		}
		return os.WriteFile(filepath.Join(folder, name), file, 0o600)
	}
	for at, line := range t.Lines(&truth) {
		if FileName(at) != name {
			if err := endFile(); err != nil {
				return truth, err
			}
			name, file = FileName(at), file[:0]
		}
		if batch = append(batch, line); rng.Float64() > 0.187 {
			endMember()
		}
	}
	return truth, endFile()
}

type generator struct {
	Traffic
	rng          *rand.Rand
	truth        *Truth
	instructions string
	yield        func(time.Time, []byte) bool
	stopped      bool
}

func (g *generator) next() time.Time {
	g.truth.End = g.truth.End.Add(500 * time.Microsecond)
	return g.truth.End
}

func (g *generator) emit(line []byte) { g.stopped = g.stopped || !g.yield(g.truth.End, line) }

func (g *generator) serve(a *account) {
	now, w := g.truth.End, &a.window
	if now.Sub(w.ResetAt).Abs() < 2*time.Second || a.episode != nil && a.episode.Refusals == 3 && now.Before(w.ResetAt) {
		return // benched, or too close to a reset for the truth to be plain
	}
	if now.After(w.ResetAt) {
		w.Used, w.ResetAt, a.episode = 0, now.Add(time.Duration(w.Minutes)*time.Minute).Truncate(time.Second), nil
	}
	turn := Turn{Account: a.id, Seat: a.seat, RequestID: "ws_" + g.uuid()}
	if g.Bulk > 0 {
		turn.Padding = g.headers()
	}
	size := int(float64(g.Bulk) / 2 * math.Exp(min(1.35*g.rng.NormFloat64(), 5)))
	g.emit(turn.Request(g.next(), "gpt-5.5", g.instructions+g.prose(size*3/4)+g.blob(size/4)))
	if w.Used >= 100 {
		g.refuse(a, turn)
		return
	}
	primary, secondary := Window{math.Floor(w.Used), w.Minutes, w.ResetAt}, Window{}
	if week := 7 * 24 * time.Hour; w.Minutes == 300 {
		secondary = Window{31, 10080, now.Truncate(week).Add(week)}
	}
	g.emit(turn.Reading(g.next(), primary, secondary))
	g.truth.Readings++
	w.Used += 2 * g.Burn * g.rng.Float64()
	if g.rng.IntN(250) == 0 {
		g.emit(turn.Overload(g.next()))
		g.truth.Errors++
		return
	}
	echo := func(kind string) {
		g.emit(turn.Event(g.next(), fmt.Sprintf(`{"type":%q,"response":{"error":null,"instructions":%s}}`, kind, quote("CANARY "+g.instructions))))
	}
	echo("response.created")
	echo("response.in_progress")
	for range int(g.rng.ExpFloat64() * float64(g.Deltas)) {
		g.emit(turn.Delta(g.next(), g.prose(6)+g.blob(60)))
	}
	echo("response.completed")
}

func (g *generator) refuse(a *account, turn Turn) {
	g.emit(turn.Refusal(g.next(), a.window))
	if a.episode == nil {
		a.episode = &Episode{Account: a.id, Window: map[int]string{300: "5h", 10080: "7d"}[a.window.Minutes], From: g.truth.End, Until: a.window.ResetAt}
		g.truth.Episodes = append(g.truth.Episodes, a.episode)
	}
	a.episode.Refusals++
	g.truth.Refusals++
}

var words = strings.Fields(`if for range err nil return "value" "name": {} [] go map string int byte slice package test want got
	read write open close path file line error limit quota window account the a an of to in is it and or not with from usage_limit_reached`)

// prose imitates source code, with its quotes and line ends.
func (g *generator) prose(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[g.rng.IntN(len(words))])
		text.WriteByte("       \n"[g.rng.IntN(8)])
	}
	return text.String()
}

func (g *generator) blob(size int) string {
	noise := make([]byte, size*3/4)
	for i := range noise {
		noise[i] = byte(g.rng.UintN(256))
	}
	return base64.URLEncoding.EncodeToString(noise)
}

func (g *generator) uuid() string {
	hex := fmt.Sprintf("%016x%016x", g.rng.Uint64(), g.rng.Uint64())
	return hex[:8] + "-" + hex[8:12] + "-" + hex[12:16] + "-" + hex[16:20] + "-" + hex[20:]
}

// headers gives about as many request headers as the Codex client sends.
func (g *generator) headers() string {
	var text strings.Builder
	thread := g.uuid()
	for _, name := range strings.Fields("session-id thread-id x-client-request-id x-codex-window-id") {
		fmt.Fprintf(&text, "%q:%q,", name, thread)
	}
	fmt.Fprintf(&text, `"traceparent":%q,"x-codex-turn-state":%q,"originator":"codex-tui","user-agent":"codex-tui/0.148.0 (Linux; x86_64)",`+
		`"openai-beta":"responses_websockets=2026-02-06","x-codex-routing-hint":"model=gpt-5.5","x-codex-turn-metadata":%s,`,
		g.blob(56), g.blob(36), quote(fmt.Sprintf(`{"session_id":%[1]q,"thread_id":%[1]q,"workspaces":{"/CANARY":{"has_changes":true}}}`, thread)))
	return text.String()
}
