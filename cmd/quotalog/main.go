// Command quotalog reads codex-lb's logs and says which accounts are blocked,
// by which window, and until when.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/quotalog/quotalog/internal/cli/config"
)

// version is set by the release build.
var version string

// errAnswerIsNo ends a command that has already said why.
var errAnswerIsNo = errors.New("the answer is no")

// usageError is a mistake in the command line or the config file.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	diag := newDiagnostics(os.Stderr)
	err := run(ctx, os.Args[1:], diag)
	switch _, wrongUsage := errors.AsType[usageError](err); {
	case err == nil:
	case errors.Is(err, errAnswerIsNo):
		os.Exit(3)
	case wrongUsage:
		diag.fail(err)
		os.Exit(2)
	case errors.Is(err, context.Canceled):
		diag.say("interrupted")
		os.Exit(1)
	default:
		diag.fail(err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, diag *diagnostics) error {
	if len(args) == 0 {
		_, _ = fmt.Fprint(os.Stderr, overview())
		return usagef("name a command")
	}
	switch name := args[0]; {
	case name == "--version", name == "-version", name == "version":
		_, err := fmt.Println("quotalog", buildVersion())
		return err
	case name == "help" && len(args) > 1:
		return run(ctx, []string{args[1], "--help"}, diag)
	case name == "help", name == "--help", name == "-help", name == "-h":
		_, err := fmt.Print(overview())
		return err
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		return unknownCommand(args[0])
	}
	s, err := parse(&commands[i], args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		_, err := fmt.Print(commands[i].help())
		return err
	} else if err != nil {
		return usageError{err}
	}
	return commands[i].run(ctx, s, diag)
}

func unknownCommand(word string) error {
	var names []string
	for _, c := range commands {
		names = append(names, c.name)
	}
	if _, err := os.Stat(word); err == nil || word != "" && word[0] == '-' {
		return usagef("the command comes first, as in: quotalog replay PATH\nSee quotalog --help.")
	}
	return usagef("unknown command %q%s\nSee quotalog --help.", word, config.Suggest(word, names))
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
