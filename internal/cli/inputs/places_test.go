package inputs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The folders are those that the first release made for the same command lines.
func TestTheDefaultStateFolderStaysWhereItWas(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "/state")
	t.Setenv("CODEX_LB_DATA_DIR", "/nonexistent")
	t.Setenv("CODEX_LB_CONVERSATION_ARCHIVE_DIR", "")
	for want, paths := range map[string][]string{"56bfc6b92742": nil, "502c810cea46": {"/nonexistent/b", "-", "/nonexistent/a"}} {
		folder, err := Request{Paths: paths}.StateFolder("state.json")
		require.NoError(t, err)
		assert.Equal(t, "/state/quotalog/"+want, folder)
	}
}
