package stagetest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline/stagetest"
	"github.com/quotalog/quotalog/stages"
)

// spy notes a failure in place of failing.
type spy struct {
	testing.TB
	failed bool
}

func (s *spy) Errorf(string, ...any) { s.failed = true }

func TestGoldenFailsOnADifferenceOrABadLine(t *testing.T) {
	stream, golden := filepath.Join(t.TempDir(), "bare.jsonl"), filepath.Join(t.TempDir(), "new", "bare.golden")
	fails := func(content string) bool {
		require.NoError(t, os.WriteFile(stream, []byte(content), 0o600))
		s := &spy{TB: t}
		stagetest.Golden(s, stream, golden, stages.Default(stages.Options{})...)
		return s.failed
	}
	const event = `{"type":"error","status":500}` + "\n"
	t.Setenv("UPDATE_GOLDEN", "1")
	require.False(t, fails(event))
	t.Setenv("UPDATE_GOLDEN", "")
	assert.False(t, fails(event))
	assert.True(t, fails(`{"type":"error","status":501}`))
	assert.True(t, fails(event+"{\n"))
}
