package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/pipeline/store"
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

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// stateFile gives where tail keeps its state. What was only printed has a
// position of its own, so that a look at the console takes nothing from Loki.
func (s *settings) stateFile() (folder, name string, err error) {
	if name = "state.json"; s.loki.URL == "" {
		name = "state-stdout.json"
	}
	if s.stateDir != "" {
		return s.stateDir, name, nil
	}
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", "", usagef("there is no home folder for the state; set --state.dir")
		}
		base = filepath.Join(home, ".local", "state")
	}
	// Other inputs have another state.
	inputs := []string{name}
	paths := s.paths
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
	return filepath.Join(base, "quotalog", shortHash(strings.Join(inputs, "\x00"))), name, nil
}
