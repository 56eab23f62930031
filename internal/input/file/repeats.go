package file

import (
	"hash/crc32"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
)

// rememberedLines is how many of the latest log lines that matter are known again, at least.
const rememberedLines = 20_000

// repeats spots the log lines that standard input gives again, as it does when
// its writer is restarted with `docker logs --since 1m`.
//
// codex-lb can write one line twice in a second, so copies that come in one run
// all count. A run ends when the log's time steps back, or when the line's
// second is over. A later run adds only the copies that no earlier one had.
type repeats struct {
	// since is the time before which an earlier process has read everything.
	since time.Time
	// The older lines are forgotten whenever the newer ones fill up.
	newer, older map[lineKey]copies
	stepsBack    int
}

type lineKey struct {
	stamp int64
	sum   uint32
}

func sumOf(item *scan.Item) uint32 { return crc32.ChecksumIEEE([]byte(item.Body)) }

type copies struct {
	passed, inRun int
	// The run lasts while stepsBack stays the same, until runEnd.
	stepsBack int
	runEnd    time.Time
}

// newRepeats goes on after the lines that the marks cover.
func newRepeats(m *marks) *repeats {
	r := &repeats{since: m.Stdin, newer: map[lineKey]copies{}}
	for _, sum := range m.StdinSums {
		key := lineKey{m.Stdin.UnixMicro(), sum}
		r.newer[key] = copies{passed: r.newer[key].passed + 1}
	}
	return r
}

// has reports whether an item that arrives now has been read before.
func (r *repeats) has(item *scan.Item, now time.Time) bool {
	if item.AfterStepBack {
		r.stepsBack++
	}
	switch {
	case !item.FromLog:
		return false
	case !item.Time.IsZero() && item.Time.Before(r.since):
		return true
	case item.Body == "":
		return false
	}
	key := lineKey{item.Time.UnixMicro(), sumOf(item)}
	c, known := r.newer[key]
	if !known {
		c = r.older[key]
	}
	if c.stepsBack != r.stepsBack || now.After(c.runEnd) {
		// The documented loop rests for a second, so a run must be shorter.
		const delay, longest = 50 * time.Millisecond, 900 * time.Millisecond
		restOfSecond := item.Time.Add(time.Second).Sub(now)
		c.inRun, c.stepsBack, c.runEnd = 0, r.stepsBack, now.Add(delay+min(max(restOfSecond, 0), longest))
	}
	c.inRun++
	repeated := c.inRun <= c.passed
	c.passed = max(c.passed, c.inRun)
	if r.newer[key] = c; len(r.newer) == rememberedLines {
		r.newer, r.older = map[lineKey]copies{}, r.newer
	}
	return repeated
}

// noteStdin moves the marks past an item from standard input.
func (m *marks) noteStdin(item *scan.Item) {
	if item.Time.After(m.Stdin) {
		m.Stdin, m.StdinSums = item.Time, nil
	}
	if item.FromLog && item.Body != "" && item.Time.Equal(m.Stdin) {
		m.StdinSums = append(m.StdinSums, sumOf(item))
	}
}
