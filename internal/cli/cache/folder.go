package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/pipeline/state"
)

// The least recently used states go when there are more, or more bytes of them.
const maxStates, maxBytes = 16, 128 << 20

// Folder holds saved states, one for each key. With "", nothing is kept. Files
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

const suffix = ".state"

func (f Folder) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(string(f), hex.EncodeToString(sum[:12])+suffix)
}

// checksumLine covers the key too, so that a file is of no use under another name.
func checksumLine(key string, saved []byte) []byte {
	return fmt.Appendf(nil, "%08x\n", crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, saved))
}

// load gives nil for a state that is missing or damaged.
func (f Folder) load(key string) *state.State {
	if f == "" {
		return nil
	}
	info, err := os.Stat(f.path(key))
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil
	}
	data, err := os.ReadFile(f.path(key))
	_, saved, _ := bytes.Cut(data, []byte("\n"))
	s := &state.State{}
	if err != nil || !bytes.HasPrefix(data, checksumLine(key, saved)) || s.UnmarshalJSON(saved) != nil {
		return nil
	}
	_ = os.Chtimes(f.path(key), time.Time{}, time.Now())
	return s
}

// save gives up quietly. It does not sync, since the checksum finds what a crash has torn.
func (f Folder) save(key string, saved []byte) {
	if len(saved) > maxBytes/2 || os.MkdirAll(string(f), 0o700) != nil {
		return
	}
	next, err := os.CreateTemp(string(f), "new-*"+suffix)
	if err != nil {
		return
	}
	_, err = next.Write(append(checksumLine(key, saved), saved...))
	if errors.Join(err, next.Close()) != nil || os.Rename(next.Name(), f.path(key)) != nil {
		_ = os.Remove(next.Name())
	}
	f.trim()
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
