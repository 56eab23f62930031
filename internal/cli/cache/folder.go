package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The least recently used states go when there are more, or more bytes of them.
const maxStates, maxBytes = 64, 128 << 20

// Folder holds saved states, a few for each key. With "", nothing is kept. Files
// are replaced whole and carry a checksum, so runs can share it with no lock.
type Folder string

// Default gives the folder in the user's cache folder, if there is one.
func Default() Folder {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return Folder(filepath.Join(base, "quotalog"))
}

// ages divide a key's states into groups, counted back from its newest. codex-lb overwrites
// a status with no history, and only a state from before that status is then of use.
var ages = []time.Duration{15 * time.Minute, time.Hour, 4 * time.Hour, 16 * time.Hour, 64 * time.Hour, 256 * time.Hour}

const suffix = ".state"

// prefix is followed by a state's log time in its file's name.
func prefix(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:12]) + "-"
}

// list gives a key's states, the newest first.
func (f Folder) list(key string) (files []stateFile) {
	entries, _ := os.ReadDir(string(f))
	start := prefix(key)
	for _, e := range entries {
		text, ours := strings.CutPrefix(strings.TrimSuffix(e.Name(), suffix), start)
		if at, err := strconv.ParseInt(text, 10, 64); ours && err == nil {
			files = append(files, stateFile{filepath.Join(string(f), e.Name()), time.Unix(at, 0)})
		}
	}
	slices.SortFunc(files, func(a, b stateFile) int { return b.at.Compare(a.at) })
	return files
}

// thin keeps a key's newest state, and the oldest of each group, which is the next to move on.
func (f Folder) thin(key string) {
	files := f.list(key)
	group := func(i int) int {
		n, _ := slices.BinarySearch(ages, files[0].at.Sub(files[i].at)+settling)
		return n
	}
	for i := 1; i+1 < len(files); i++ {
		if group(i) == group(i+1) {
			files[i].remove()
		}
	}
}

func (f Folder) trim() {
	entries, _ := os.ReadDir(string(f))
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), suffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range files {
		if total += info.Size(); i >= maxStates || total > maxBytes {
			_ = os.Remove(filepath.Join(string(f), info.Name()))
		}
	}
}
