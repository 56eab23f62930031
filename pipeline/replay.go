package pipeline

import (
	"context"
	"errors"
	"log/slog"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/turn"
)

// Replay reads paths and opts.Sources to their ends, and hands the records that
// matter to chain, in time order. A path is a folder of archives, an archive, an
// application log or "-". The chain must start with stages.Select.
//
// An input that cannot be read stops no other, and its error is returned at the
// end. An error from the chain ends the run at once.
func Replay(ctx context.Context, chain slog.Handler, paths []string, opts Options) (Totals, error) {
	r, err := open(ctx, chain, opts.withDefaults(paths), false)
	if err != nil {
		return Totals{}, err
	}
	defer r.Close()
	err = r.replay(ctx)
	p := r.Progress()
	return p.Totals, errors.Join(append(p.Unreadable, err)...)
}

func (r *Runner) replay(ctx context.Context) error {
	r.poll(ctx)
	for _, at := range r.opts.SaveAt {
		if err := r.merge(ctx, timing.AtMost(at, r.opts.Until), nil); err != nil {
			return err
		}
		if len(r.undatable) > 0 { // their positions have moved, but the chain has not had them
			continue
		}
		if err := r.opts.Save(ctx); err != nil {
			return err
		}
	}
	if err := r.mergeAll(ctx, nil); err != nil {
		return err
	}
	if len(r.opts.SaveAt) == 0 {
		if err := r.opts.Save(ctx); err != nil {
			return err
		}
	}
	return r.chain.Handle(ctx, (&frame.Frame{Kind: turn.End, Time: *r.logTime}).Record())
}
