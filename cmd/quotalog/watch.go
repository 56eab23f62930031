package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages/pool"
)

func watchStatus(ctx context.Context, s *settings, diag *diagnostics) error {
	if !s.at.IsNow() {
		return usagef("--watch shows the present; leave out --at")
	}
	err := s.keepLooking(ctx, diag, func(l look) error {
		notes := slices.Concat(l.unreadable, l.notes)
		if isTerminal(os.Stdout) && !s.json {
			return s.redraw(l.snapshot, notes)
		}
		for _, note := range notes {
			diag.problem(errors.New(note))
		}
		if l.snapshot == nil {
			return nil
		}
		return s.printStatus(ctx, l.snapshot)
	})
	if errors.Is(err, context.Canceled) {
		return nil // being stopped is how a watch ends
	}
	return err
}

// redraw puts the notes on the screen too, since it wipes out what stderr said.
func (s *settings) redraw(snapshot *pool.Snapshot, notes []string) error {
	var text strings.Builder
	for _, note := range notes {
		text.WriteString(store.Mask(note) + "\n")
	}
	if snapshot != nil {
		text.WriteString(screen.Status(snapshot, styleOf(os.Stdout), time.Duration(s.history)))
	}
	_, height, _ := term.GetSize(int(os.Stdout.Fd()))
	_, err := os.Stdout.WriteString(screen.Redraw(text.String(), height))
	return err
}
