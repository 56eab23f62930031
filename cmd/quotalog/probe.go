package main

import (
	"context"
	"errors"
	"os"

	"github.com/quotalog/quotalog/internal/cli/probe"
	"github.com/quotalog/quotalog/pipeline"
)

func runProbe(ctx context.Context, s *settings, diag *diagnostics) error {
	report, chain := probe.New()
	read, err := pipeline.Replay(ctx, chain, s.paths, pipeline.Options{OnSkip: report.Skip, OnProgress: diag.progress})
	diag.clearProgress()
	if read.Files > 0 && ctx.Err() == nil {
		err = errors.Join(err, report.Write(os.Stdout, read))
	}
	if err == nil && report.Drifted() {
		return errAnswerIsNo
	}
	return err
}
