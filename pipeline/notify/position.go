package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/quotalog/quotalog/pipeline/skip"
)

const positionVersion = 1

// position is what one URL keeps between runs.
type position struct {
	Version int  `json:"version"`
	Told    told `json:"told"`
	// AsOf is the time of the picture that was told.
	AsOf time.Time `json:"as_of,omitzero"`
	// NotBefore is the end of a pause that the service asked for.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// positionFile is a path, or "" where nothing is kept.
type positionFile string

func positionFileOf(dir string, t *target) positionFile {
	if dir == "" {
		return ""
	}
	return positionFile(filepath.Join(dir, "notify-"+t.id()+".json"))
}

// load gives the zero position if there is none, also with an error.
func (f positionFile) load() (p position, err error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return position{}, nil
	} else if err != nil {
		return position{}, err
	}
	if json.Unmarshal(data, &p) != nil || p.Version != positionVersion {
		return position{}, fmt.Errorf("%s is damaged, or from a newer quotalog", skip.Printable(string(f)))
	}
	return p, nil
}

func (f positionFile) save(p position) error {
	if f == "" {
		return nil
	}
	p.Version = positionVersion
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	dir := filepath.Dir(string(f))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(string(f), data, 0o600, renameio.WithTempDir(dir))
}
