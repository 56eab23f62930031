package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, folder string) *File {
	t.Helper()
	f, err := Open(folder, "state.json")
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestSavedStateIsLoaded(t *testing.T) {
	f := open(t, t.TempDir())
	var state []int
	require.NoError(t, f.Load(&state))
	assert.Nil(t, state)
	require.NoError(t, f.Save([]byte("[1,2]")))
	require.NoError(t, f.Load(&state))
	assert.Equal(t, []int{1, 2}, state)
}

func TestStateIsPrivate(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	f := open(t, folder)
	require.NoError(t, os.WriteFile(f.path, nil, 0o644))
	require.NoError(t, f.Save([]byte("1")))
	for name, want := range map[string]os.FileMode{".": 0o700, "state.json": 0o600, "lock": 0o600} {
		info, err := os.Stat(filepath.Join(folder, name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestLockKeepsASecondInstanceOut(t *testing.T) {
	folder := t.TempDir()
	first := open(t, folder)
	_, err := Open(folder, "state.json")
	require.ErrorContains(t, err, "locked by another quotalog")
	require.NoError(t, first.Close())
	open(t, folder)
}

func TestDamageIsFound(t *testing.T) {
	f := open(t, t.TempDir())
	require.NoError(t, f.Save([]byte("[12,34]")))
	good, err := os.ReadFile(f.path)
	require.NoError(t, err)
	damaged := []string{"{}", "null", "\x00\x00", strings.Replace(string(good), "12,34", "12,35", 1)}
	for cut := range len(good) - 1 {
		damaged = append(damaged, string(good[:cut]))
	}
	for _, content := range damaged {
		require.NoError(t, os.WriteFile(f.path, []byte(content), 0o600))
		require.ErrorIs(t, f.Load(new([]int)), ErrDamaged, content)
	}
	require.NoError(t, f.Save([]byte(`"another shape"`)))
	require.ErrorIs(t, f.Load(new([]int)), ErrDamaged)
}

func TestNewerFormatIsRefused(t *testing.T) {
	f := open(t, t.TempDir())
	require.NoError(t, os.WriteFile(f.path, []byte(`{"checksum":"sha256:00","version":99}`), 0o600))
	err := f.Load(new(any))
	require.ErrorContains(t, err, "format version 99")
	assert.NotErrorIs(t, err, ErrDamaged)
}

func TestOnlyLeftoversOfASaveAreRemoved(t *testing.T) {
	folder := t.TempDir()
	leftover, other := filepath.Join(folder, ".state.json123"), filepath.Join(folder, ".state.json.swp")
	require.NoError(t, os.WriteFile(leftover, nil, 0o600))
	require.NoError(t, os.WriteFile(other, nil, 0o600))
	open(t, folder)
	assert.NoFileExists(t, leftover)
	assert.FileExists(t, other)
}
