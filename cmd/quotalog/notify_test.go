package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/quotalog/quotalog/internal/testkit/hooktest"
)

func TestNotifyScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/notify", RequireUniqueNames: true, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			hook := &hooktest.Hook{}
			hook.Answer(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, "/gone") {
					http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
				}
			})
			server := httptest.NewServer(hook)
			env.Defer(server.Close)
			env.Values["hook"] = hook
			env.Setenv("HOOK", server.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "posted": posted, "expand": expand},
	})
}

// posted prints the requests that the script's webhook has had since it was last asked.
func posted(ts *testscript.TestScript, _ bool, _ []string) {
	for _, r := range ts.Value("hook").(*hooktest.Hook).Take() {
		_, _ = fmt.Fprintln(ts.Stdout(), r.URL, r.Body)
	}
	_, _ = fmt.Fprintln(ts.Stdout(), "end")
}

// expand FILE prints a file with the webhook's address in it.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	_, _ = fmt.Fprint(ts.Stdout(), strings.ReplaceAll(ts.ReadFile(args[0]), "$HOOK", ts.Getenv("HOOK")))
}
