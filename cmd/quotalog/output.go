package main

import (
	"bufio"
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/loki"
)

// output is where entries go: stdout, Loki or both.
type output struct {
	sink   slog.Handler
	stdout *bufio.Writer
	// loki is nil with no --loki.url.
	loki *loki.Sink
	// tap is the stage whose records are printed in place of the entries, if any.
	tap string
	// since leaves out what the tap sees before it.
	since time.Time
}

// stdoutBeside writes to stdout without mixing with the progress line.
type stdoutBeside struct{ diag *diagnostics }

func (s stdoutBeside) Write(p []byte) (int, error) {
	if s.diag.terminal && isTerminal(os.Stdout) {
		s.diag.clearProgress()
	}
	return os.Stdout.Write(p)
}

func newOutput(s *settings, diag *diagnostics) (*output, error) {
	o := &output{stdout: bufio.NewWriterSize(stdoutBeside{diag}, 64<<10), tap: s.tap}
	o.sink = pipeline.Console(o.stdout, styleOf(os.Stdout).Color)
	if s.format == "json" {
		o.sink = pipeline.JSON(o.stdout)
	}
	if s.tap != "" {
		// What the stages make depends on the sink's level, so that stays.
		o.sink = pipeline.Func(func(context.Context, slog.Record, slog.Handler) error { return nil })(o.sink)
	}
	if s.loki.URL == "" {
		return o, nil
	}
	var err error
	if o.loki, err = loki.New(s.loki); err != nil {
		return nil, usageError{err}
	}
	if diag.terminal {
		go o.explainWaits(diag)
	}
	if s.format == "" {
		o.sink = o.loki
	} else {
		o.sink = slog.NewMultiHandler(o.sink, o.loki)
	}
	return o, nil
}

func (o *output) tapped(all []pipeline.Stage) []pipeline.Stage {
	if o.tap != "" {
		tap := pipeline.Tap(from(o.since)(pipeline.JSON(o.stdout)))
		all, _ = pipeline.InsertAfter(all, o.tap, tap) // the name was checked with the flags
	}
	return all
}

// from gives a stage that drops the records before a time.
func from(since time.Time) pipeline.Stage {
	return pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		if r.Time.Before(since) {
			return nil
		}
		return next.Handle(ctx, r)
	})
}

func (o *output) flush(ctx context.Context) error {
	if err := o.stdout.Flush(); err != nil || o.loki == nil {
		return err
	}
	return o.loki.Flush(ctx)
}

// explainWaits keeps the progress line while the sink waits for Loki to flush, and nothing is read.
func (o *output) explainWaits(diag *diagnostics) {
	for range time.Tick(time.Second) {
		if stats := o.loki.Stats(); stats.AwaitingFlush {
			diag.draw(func(time.Duration) string { return stats.Progress() })
		}
	}
}

// summarize says what Loki took, and when it will show.
func (o *output) summarize(diag *diagnostics) {
	if o.loki == nil {
		return
	}
	for _, line := range o.loki.Stats().Summary() {
		diag.say("%s", line)
	}
}
