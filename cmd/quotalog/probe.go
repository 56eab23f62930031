package main

import (
	"context"
	"errors"
	"os"

	"github.com/quotalog/quotalog/internal/cli/probe"
	"github.com/quotalog/quotalog/pipeline"
)

var probeCommand = command{
	name: "probe", summary: "Report what quotalog does not understand; exit 3 on drift", run: runProbe,
	examples: []string{"", "~/.codex-lb/conversation-archive app.log"},
}

func runProbe(ctx context.Context, s *settings, diag *diagnostics) error {
	report, chain, err := probe.New()
	if err != nil {
		return err
	}
	in, err := s.request(diag).Find(ctx)
	if err != nil {
		return err
	}
	read, err := pipeline.Replay(ctx, chain, nil, pipeline.Options{Sources: in.Sources(), OnSkip: report.Skip, OnProgress: diag.progress})
	diag.clearProgress()
	if read.Files+read.Rows > 0 && ctx.Err() == nil {
		err = errors.Join(err, report.Write(os.Stdout, read))
	}
	if err == nil && report.Drifted() {
		return errAnswerIsNo
	}
	return err
}
