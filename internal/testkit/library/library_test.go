package library

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnotherModuleCanUseTheLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a module")
	}
	const ours = "github.com/quotalog/quotalog"
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	module := t.TempDir()
	require.NoError(t, os.CopyFS(module, os.DirFS("testdata")))
	require.NoError(t, os.CopyFS(filepath.Join(module, "fixtures"), os.DirFS(filepath.Join(root, "fixtures"))))
	// It needs what we need, so nothing has to be downloaded.
	for name, more := range map[string]string{"go.sum": "", "go.mod": fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", ours, root)} {
		content, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		theirs := strings.Replace(string(content), "module "+ours, "module example.com/consumer", 1) + more
		require.NoError(t, os.WriteFile(filepath.Join(module, name), []byte(theirs), 0o600))
	}
	test := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-timeout=2m", "-v", ".")
	test.Dir = module
	said, err := test.CombinedOutput()
	require.NoError(t, err, "%s", said)
	require.Contains(t, string(said), "--- PASS: TestFollowAndResume")
}
