package cache

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
)

// stateFile is a line with a checksum, and then a state as JSON.
type stateFile struct {
	path string
	// at is the state's log time.
	at time.Time
}

// checksumLine covers the key too, so that a file is of no use under another name.
func checksumLine(key string, saved []byte) []byte {
	return fmt.Appendf(nil, "%08x\n", crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, saved))
}

// load gives nil for a state that is missing or damaged.
func (f stateFile) load(key string) *state.State {
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil
	}
	data, err := os.ReadFile(f.path)
	_, saved, _ := bytes.Cut(data, []byte("\n"))
	s := &state.State{}
	if err != nil || !bytes.HasPrefix(data, checksumLine(key, saved)) || s.UnmarshalJSON(saved) != nil {
		return nil
	}
	_ = os.Chtimes(f.path, time.Time{}, time.Now())
	return s
}

func (f stateFile) remove() { _ = os.Remove(f.path) }

// draft is a state that counts only once its run has read all of the input. The zero value is none.
type draft struct{ path, finalPath string }

// draft gives up quietly. It does not sync, since the checksum finds what a crash has torn.
func (f Folder) draft(key string, s *state.State) draft {
	saved, err := s.MarshalJSON()
	if err != nil || len(saved) > maxBytes/2 || os.MkdirAll(string(f), 0o700) != nil {
		return draft{}
	}
	file, err := os.CreateTemp(string(f), "new-*"+suffix)
	if err != nil {
		return draft{}
	}
	_, err = file.Write(append(checksumLine(key, saved), saved...))
	if errors.Join(err, file.Close()) != nil {
		_ = os.Remove(file.Name())
		return draft{}
	}
	return draft{file.Name(), filepath.Join(string(f), fmt.Sprint(prefix(key), pipeline.LogTime(s).Unix(), suffix))}
}

func (d draft) finish(keep bool) {
	if !keep || os.Rename(d.path, d.finalPath) != nil {
		_ = os.Remove(d.path)
	}
}
