package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/stages/field"
)

// realRate is 3.4 GB a day, in bytes a second.
const realRate = 3.4e9 / 86400

// realistic gives an archive of responses as large as real ones.
func realistic(b *testing.B, responses int) []byte {
	b.Helper()
	folder, start := b.TempDir(), time.Now().Add(-time.Hour).Truncate(time.Hour)
	_, err := synth.Traffic{Accounts: 8, Responses: responses, Start: start, Span: 50 * time.Minute, Burn: 0.05, Deltas: 184, Bulk: 40_000}.Write(folder)
	require.NoError(b, err)
	data, err := os.ReadFile(filepath.Join(folder, synth.FileName(start)))
	require.NoError(b, err)
	return data
}

// stopwatch gives a function that archives a refusal, and waits for its push.
func (h *host) stopwatch() func() time.Duration {
	pushed := make(chan time.Time, 1)
	h.loki.Answer(func(p lokitest.Push) (int, string) {
		for _, e := range p.Streams[0].Entries {
			if strings.Contains(p.Streams[0].Labels, field.EventRefusal) && strings.Contains(e.Line, "stopwatch") {
				pushed <- time.Now()
			}
		}
		return http.StatusNoContent, ""
	})
	return func() time.Duration {
		began := time.Now()
		h.refuse("stopwatch")
		return (<-pushed).Sub(began)
	}
}

// proc gives the number at a place in one of Linux's files about the process.
func (p *process) proc(file, after string, field int) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.Process.Pid, file))
	if err != nil {
		p.t.Skip("this needs /proc")
	}
	_, rest, _ := strings.Cut(string(text), after)
	n, err := strconv.ParseFloat(strings.Fields(rest)[field], 64)
	require.NoError(p.t, err)
	return n
}

// meter gives a function that reports the process's use of a core since now, and its memory.
func (p *process) meter(b *testing.B) func() {
	b.Helper()
	// User and system time, in hundredths of a second.
	used := func() float64 { return p.proc("stat", ") ", 11) + p.proc("stat", ") ", 12) }
	began, before := time.Now(), used()
	return func() {
		b.ReportMetric((used()-before)/time.Since(began).Seconds(), "%core")
		b.ReportMetric(p.proc("status", "VmRSS:", 0)*1024/1e6, "RSS-MB")
		b.ReportMetric(p.proc("status", "VmHWM:", 0)*1024/1e6, "peak-MB")
	}
}

func BenchmarkAppendToPush(b *testing.B) {
	h := newHost(b)
	push := h.stopwatch()
	h.tail().start().says("caught up")
	var times []time.Duration
	for b.Loop() {
		time.Sleep(rand.N(100 * time.Millisecond)) // out of step with the polling
		times = append(times, push())
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}

// BenchmarkIdle measures the process that has just backfilled. An iteration is a second.
func BenchmarkIdle(b *testing.B) {
	for _, accounts := range []int{8, 500} {
		b.Run(fmt.Sprint(accounts), func(b *testing.B) {
			h := newHost(b)
			for age := range 5000 {
				at := time.Now().Add(-time.Duration(age) * time.Hour)
				var lines [][]byte
				for i := range accounts {
					if age < 2 || i < 8 {
						lines = append(lines, synth.Turn{Account: fmt.Sprint("account", i)}.Reading(at,
							synth.Window{Used: 40, Minutes: 300, ResetAt: at.Add(time.Hour)}, synth.Window{Used: 9, Minutes: 10080, ResetAt: at.AddDate(0, 0, 3)}))
					}
				}
				filetest.Archive(b, h.archive, at, lines...)
			}
			p := h.tail().start()
			p.says("caught up")
			report := p.meter(b)
			for b.Loop() {
				time.Sleep(time.Second)
			}
			report()
		})
	}
}

// BenchmarkRestart times a start until /ready, with one new record in a folder of 3 GB.
func BenchmarkRestart(b *testing.B) {
	h, hour := newHost(b), realistic(b, 150)
	original := filepath.Join(h.home, "hour")
	filetest.Append(b, original, hour)
	for age := 0; age*len(hour) < 3e9; age++ {
		require.NoError(b, os.Link(original, filepath.Join(h.archive, synth.FileName(time.Now().Add(-time.Duration(age+1)*time.Hour)))))
	}
	ready := func() *process {
		p := h.tail().start()
		for deadline := time.Now().Add(10 * patience); ; time.Sleep(5 * time.Millisecond) {
			if code, _ := p.get("/ready"); code == http.StatusOK {
				return p
			}
			require.True(b, time.Now().Before(deadline))
		}
	}
	began := time.Now()
	p := ready()
	first := time.Since(began)
	p.says("caught up")
	for b.Loop() {
		b.StopTimer()
		p.stop()
		h.refuse("new")
		b.StartTimer()
		p = ready()
	}
	b.ReportMetric(first.Seconds(), "first-start-s")
	b.ReportMetric(float64(p.metric("quotalog_read_bytes_total")), "bytes-read")
}

// BenchmarkHundredfoldRate appends at 100 times the real rate. An iteration is
// about 10 s, and ends with the time that one more record takes to reach Loki.
func BenchmarkHundredfoldRate(b *testing.B) {
	h, data := newHost(b), realistic(b, 220)
	push := h.stopwatch()
	p := h.tail().start()
	p.says("caught up")
	path := filepath.Join(h.archive, synth.FileName(time.Now()))
	report := p.meter(b)
	var lag time.Duration
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		const step = 10 * time.Millisecond
		due := time.Now()
		for piece := range slices.Chunk(data, int(100*realRate*step.Seconds())) {
			filetest.Append(b, path, piece)
			due = due.Add(step)
			time.Sleep(time.Until(due))
		}
		lag = max(lag, push())
	}
	report()
	b.ReportMetric(lag.Seconds()*1000, "lag-ms")
}
