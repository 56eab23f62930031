package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"quotalog": main}) }

func TestScripts(t *testing.T) {
	fixtures, err := filepath.Abs("../../fixtures")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireUniqueNames: true, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			fake := lokitest.NewFake(t)
			env.Values["loki"] = fake
			env.Setenv("LOKI", fake.URL)
			env.Setenv("FIXTURES", fixtures)
			env.Setenv("INCIDENT", filepath.Join(fixtures, "incident.jsonl"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "member": member, "pushed": pushed},
	})
}

// exits CODE ARGS... runs quotalog, and checks its exit code and that it leaked nothing.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if failed, ok := errors.AsType[*exec.ExitError](ts.Exec("quotalog", args[1:]...)); ok {
		code = failed.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if leak := private.FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr")); leak != "" {
		ts.Fatalf("the output holds %q", leak)
	}
}

var private = regexp.MustCompile(`(?i)canary|x.codex|x.base.model`)

// member FROM TO [BYTES] appends a file to an archive as one gzip member, or only its first bytes.
func member(ts *testscript.TestScript, _ bool, args []string) {
	data := synth.Member([]byte(ts.ReadFile(args[0])))
	if len(args) > 2 {
		size, err := strconv.Atoi(args[2])
		ts.Check(err)
		data = data[:size]
	}
	before, _ := os.ReadFile(ts.MkAbs(args[1]))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), append(before, data...), 0o600))
}

// pushed prints the lines that the script's Loki has stored.
func pushed(ts *testscript.TestScript, _ bool, _ []string) {
	for _, line := range ts.Value("loki").(*lokitest.Fake).Lines() {
		_, _ = fmt.Fprintln(ts.Stdout(), line)
	}
}
