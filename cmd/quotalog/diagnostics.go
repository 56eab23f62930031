package main

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages/pool"
)

// placesPerReason bounds the skips that are named one by one, in a minute.
const placesPerReason = 10

// diagnostics is what goes to stderr.
type diagnostics struct {
	out      *os.File
	terminal bool
	began    time.Time

	mu sync.Mutex
	// drawnAt is when the progress line was drawn; zero if it is not on the screen.
	drawnAt time.Time
	skips   skip.Counts
	// recent counts what was said since recentSince, to keep repeats down.
	recent      map[string]int
	recentSince time.Time
}

func newDiagnostics(out *os.File) *diagnostics {
	return &diagnostics{out: out, terminal: isTerminal(out), began: time.Now(), skips: skip.Counts{}}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func styleOf(f *os.File) screen.Style {
	width, _, _ := term.GetSize(int(f.Fd()))
	return screen.Style{Color: isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: width}
}

func (d *diagnostics) write(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.drawnAt.IsZero() {
		text, d.drawnAt = "\r\x1b[K"+text, time.Time{}
	}
	if text != "" {
		_, _ = d.out.WriteString(text)
	}
}

func (d *diagnostics) clearProgress() { d.write("") }

func (d *diagnostics) say(format string, args ...any) {
	d.write("quotalog: " + fmt.Sprintf(format, args...) + "\n")
}

func (d *diagnostics) fail(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		d.say("%s", skip.Printable(store.Mask(line))) // a library's message can quote an argument raw
	}
}

// times counts a topic, and gives how often it has come up in this minute.
func (d *diagnostics) times(topic string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.recentSince) > time.Minute {
		d.recent, d.recentSince = map[string]int{}, time.Now()
	}
	d.recent[topic]++
	return d.recent[topic]
}

// problem reports something that does not end the run, once a minute at most.
func (d *diagnostics) problem(err error) {
	if d.times(err.Error()) == 1 {
		d.fail(err)
	}
}

// note is say for what each answer would repeat, as those of next --wait do.
func (d *diagnostics) note(format string, args ...any) { d.problem(fmt.Errorf(format, args...)) }

func (d *diagnostics) skip(n skip.Notice) {
	if n.Reason == skip.UnplacedLine {
		return // banners and tracebacks are normal; probe and the metrics count them
	}
	d.mu.Lock()
	d.skips[n.Reason]++
	d.mu.Unlock()
	if times := d.times(string(n.Reason)); times <= placesPerReason {
		d.say("skipped %s", n)
	} else if times == placesPerReason+1 {
		d.say("more of the kind %s are only counted", string(n.Reason))
	}
}

func (d *diagnostics) summarizeSkips(skips skip.Counts) {
	skips = maps.Clone(skips)
	if delete(skips, skip.UnplacedLine); len(skips) > 0 {
		d.note("skipped in all: %s", skips)
	}
}

// membership says who the pool leaves out. An id in the config that fits several accounts is an error.
func (d *diagnostics) membership(s *pool.Snapshot) error {
	if s.Strangers > 0 {
		d.note("left out of the pool, since codex-lb's database lacks them: %s of the logs or the config", screen.Count(s.Strangers, "account"))
	}
	for _, misfit := range s.Misfits {
		if misfit.Ambiguous() {
			return usagef("%s", misfit)
		}
		d.note("%s", misfit)
	}
	return nil
}

// progress shows how much has been read.
func (d *diagnostics) progress(t pipeline.Totals) {
	d.draw(func(elapsed time.Duration) string {
		if t.Bytes == 0 || t.Bytes > t.Size {
			return "reading: " + amount(t)
		}
		left := elapsed.Seconds() * float64(t.Size-t.Bytes) / float64(t.Bytes)
		return fmt.Sprintf("reading: %d%% of %s, %s left", 100*t.Bytes/t.Size, screen.Bytes(t.Size), screen.Span(int64(left)))
	})
}

// backlog shows how far tail's backfill has come.
func (d *diagnostics) backlog(p pipeline.Progress) {
	d.draw(func(time.Duration) string {
		return fmt.Sprintf("backfill: at %s, %s to go", screen.Instant(p.LogTime.Unix()), screen.Span(int64(time.Since(p.LogTime).Seconds())))
	})
}

// draw keeps a line current on a terminal, once a run has taken a second.
func (d *diagnostics) draw(line func(elapsed time.Duration) string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if elapsed := time.Since(d.began); d.terminal && elapsed >= time.Second && time.Since(d.drawnAt) >= 200*time.Millisecond {
		d.drawnAt = time.Now()
		_, _ = fmt.Fprintf(d.out, "\r\x1b[K%s", line(elapsed))
	}
}
