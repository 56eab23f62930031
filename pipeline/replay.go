package pipeline

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/quotalog/quotalog/internal/source"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// Skip tells of input that was passed over. Its File and Line say where, and
// string(Reason) is one of the words in docs/input.md, such as "bad_json". Its
// String method explains it, and never quotes the input.
type Skip = skip.Notice

// Options adjusts [Replay]. The zero value reads everything.
type Options struct {
	// Stdin is read for the path "-". The default is [os.Stdin].
	Stdin io.Reader
	// Since leaves out the hourly files that end before it, but never the newest.
	Since time.Time
	// Until leaves out later records.
	Until time.Time
	// OnSkip hears of each bad line and damaged part.
	OnSkip func(Skip)
	// OnProgress is called after each batch of records, and before waiting for input.
	OnProgress func(Totals)
}

// Totals counts what was read.
type Totals struct {
	Files, Lines int64
	// Bytes of Size were read, both as stored. Size leaves out pipes.
	Bytes, Size int64
	// Unfinished counts the files that end inside a gzip member, as one does
	// while codex-lb writes to it.
	Unfinished int64
	// Newest is the time of the latest record.
	Newest time.Time
}

// Replay reads paths to their ends and hands the records that matter to chain,
// in time order. A path is a folder of archives, an archive, an application
// log or "-". The chain must start with stages.Select.
//
// A path that cannot be read stops no other, and its error is returned at the
// end. An error from the chain ends the run at once.
func Replay(ctx context.Context, chain slog.Handler, paths []string, opts Options) (Totals, error) {
	entries, errs := source.List(paths)
	entries, size := opts.wanted(entries)
	m := source.Merger{Chain: chain, OnSkip: opts.OnSkip, Until: opts.Until}
	totals := func() Totals {
		return Totals{Files: m.Files, Lines: m.Lines, Bytes: m.Bytes, Size: size, Unfinished: m.Unfinished, Newest: m.Newest}
	}
	if m.OnSkip == nil {
		m.OnSkip = func(Skip) {}
	}
	if opts.OnProgress != nil {
		m.OnBatch = func() error { opts.OnProgress(totals()); return nil }
	}
	if opts.Stdin == nil {
		opts.Stdin = os.Stdin
	}

	inputs := source.Inputs(ctx, entries, opts.Stdin)
	err := m.Merge(ctx, inputs)
	if err == nil {
		err = m.End(ctx)
	}
	for _, in := range inputs {
		errs = append(errs, in.Err)
	}
	return totals(), errors.Join(append(errs, err)...)
}

func (o *Options) wanted(entries []source.Entry) (kept []source.Entry, size int64) {
	newest := source.NewestHour(entries, time.Now())
	for _, e := range entries {
		if e.Before(o.Since) && !e.Hour.Equal(newest) || !o.Until.IsZero() && e.Earliest().After(o.Until) {
			continue
		}
		kept = append(kept, e)
		if info, err := os.Stat(e.Path); err == nil {
			size += info.Size()
		}
	}
	return kept, size
}
