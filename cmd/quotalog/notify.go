package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	_ "time/tzdata" // messages follow $TZ, also in an image that has no zone files

	"github.com/spf13/cobra"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/pipeline/notify"
)

// notifyTestCommand differs from the others in that it reads no paths.
func notifyTestCommand(diag *diagnostics) *cobra.Command {
	cmd := command{
		name: "notify-test", summary: "Send a test message to each URL that tail would notify", run: runNotifyTest,
		examples: []string{"--notify.url https://ntfy.sh/TOPIC", "--config.file quotalog.yaml"},
		flags:    []string{"notify."},
	}.build(diag)
	cmd.Use, cmd.Long = cmd.Name(), cmd.Short+"."
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return errStrayURL
		}
		return nil
	}
	_ = cmd.Flags().MarkHidden("no-store")
	return cmd
}

func runNotifyTest(ctx context.Context, s *settings, diag *diagnostics) error {
	sink, err := notify.New(s.notify)
	if err != nil {
		return usageError{err}
	}
	failed := 0
	for _, result := range sink.Test(ctx) {
		if result.Err == nil {
			fmt.Printf("%s took the message\n", result.Name)
			continue
		}
		failed++
		diag.say("%s: %s", result.Name, result.Err)
	}
	if failed > 0 {
		return fmt.Errorf("%s did not take the message", screen.Count(failed, "URL"))
	}
	return nil
}

var (
	webURL      = regexp.MustCompile(`(?i)^(\w+\+)?https?://`)
	errStrayURL = usagef("each URL for messages needs a --notify.url of its own before it")
)

// notifier gives tail's sink of messages, or nil if there is no URL.
func (s *settings) notifier(stateFolder string, diag *diagnostics) (*notify.Sink, error) {
	if slices.ContainsFunc(s.paths, webURL.MatchString) {
		return nil, errStrayURL // as a path, it would be printed
	}
	s.notify.Dir, s.notify.OnProblem = stateFolder, diag.problem
	sink, err := notify.New(s.notify)
	if err == nil || errors.Is(err, notify.ErrNoURL) {
		return sink, nil
	}
	return nil, usageError{err}
}
