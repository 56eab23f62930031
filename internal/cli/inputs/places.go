package inputs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/input/store"
)

// archiveFolder is the archive's name within codex-lb's data folder.
const archiveFolder = "conversation-archive"

// defaultArchive gives the folder that codex-lb would write to, by its own rules.
func defaultArchive() string {
	home, _ := os.UserHomeDir()
	data := filepath.Join(home, ".codex-lb")
	if inDocker := "/var/lib/codex-lb"; !exists(data) && exists(inDocker) {
		data = inDocker
	}
	data = cmp.Or(strings.TrimSpace(os.Getenv("CODEX_LB_DATA_DIR")), data)
	return cmp.Or(os.Getenv("CODEX_LB_CONVERSATION_ARCHIVE_DIR"), filepath.Join(data, archiveFolder))
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// StateFolder gives the default folder for tail's state file of that name.
func (r Request) StateFolder(name string) (string, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("there is no home folder for the state; set --state.dir")
		}
		base = filepath.Join(home, ".local", "state")
	}
	// Other inputs have another state.
	inputs := []string{name}
	paths := r.Paths
	if len(paths) == 0 {
		paths = []string{defaultArchive()}
	}
	for _, path := range paths {
		if loc, ok := store.Parse(path); ok && loc.Path() == "" {
			path = loc.String() // a new password is no new input
		} else if path != file.Stdin {
			path, _ = filepath.Abs(path)
		}
		inputs = append(inputs, path)
	}
	slices.Sort(inputs)
	return filepath.Join(base, "quotalog", shortHash(strings.Join(inputs, "\x00"))), nil
}
