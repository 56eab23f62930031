package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func build(b *testing.B) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "quotalog")
	out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../../../cmd/quotalog").CombinedOutput()
	require.NoError(b, err, "%s", out)
	return binary
}

// cost is what a run took.
type cost struct {
	wall, cpu time.Duration
	peakKB    int
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func timeCall(f func()) cost {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	began, before := time.Now(), cpu()
	f()
	return cost{wall: time.Since(began), cpu: cpu() - before}
}

func timeCommand(b *testing.B, stdin io.Reader, args ...string) (c cost) {
	b.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	began := time.Now()
	require.NoError(b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for poll := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-poll:
			c.peakKB = max(c.peakKB, peakKB(cmd.Process.Pid))
		case err := <-done:
			if cmd.ProcessState.ExitCode() != 3 { // "no" is an answer too
				require.NoError(b, err, "%s", &stderr)
			}
			c.wall, c.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return c
		}
	}
}

// peakKB reads a process's highest resident size on Linux. The figure that
// wait gives would include this test's own memory.
func peakKB(pid int) (kB int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, line, ok := bytes.Cut(status, []byte("VmHWM:")); ok {
		_, _ = fmt.Sscan(string(line), &kB)
	}
	return kB
}

// compare alternates a run with its baseline, and reports the median ratio of
// those pairs, since a shared machine's speed drifts. Each pair has an empty cache.
func compare(b *testing.B, unit string, baseline, run func() cost) {
	b.Helper()
	var times, wall, cpu []float64
	peakKB := 0
	for b.Loop() {
		b.Setenv("XDG_CACHE_HOME", b.TempDir())
		base, took := baseline(), run()
		times, peakKB = append(times, float64(took.wall)), max(peakKB, took.peakKB)
		wall, cpu = append(wall, float64(took.wall)/float64(base.wall)), append(cpu, float64(took.cpu)/float64(base.cpu))
	}
	b.ReportMetric(median(times), "ns/op")
	b.ReportMetric(median(wall), unit)
	b.ReportMetric(median(cpu), unit+"-cpu")
	if peakKB > 0 {
		b.ReportMetric(float64(peakKB)/1000, "peak-MB")
	}
}

// secondAnswers compares each question, asked again, with its first answer.
func secondAnswers(b *testing.B, binary, input string) {
	b.Helper()
	for _, question := range []string{"status", "next", "report"} {
		b.Run(question+"-again", func(b *testing.B) {
			ask := func() cost { return timeCommand(b, nil, binary, question, "--at=end", input) }
			compare(b, "x-first", ask, ask)
		})
	}
}
