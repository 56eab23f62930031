// Command quotalog reads codex-lb's database and logs, and says which accounts
// are blocked, by which window, and until when.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/quotalog/quotalog/internal/cli/inputs"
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
	err := rootCommand(diag).ExecuteContext(ctx)
	switch _, wrongUsage := errors.AsType[usageError](err); {
	case err == nil:
	case errors.Is(err, errAnswerIsNo):
		os.Exit(3)
	case wrongUsage, errors.Is(err, inputs.ErrMistypedURL):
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

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
