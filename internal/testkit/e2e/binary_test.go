package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

var binaryFolder string

func TestMain(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "quotalog"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryFolder) }()
	m.Run()
}

// binary builds quotalog, with the race detector if the tests have it.
var binary = sync.OnceValues(func() (string, error) {
	// go test repeats a cached result unless a file that the test looked at has changed.
	for _, folder := range []string{"cmd", "internal", "pipeline", "stages"} {
		_ = filepath.WalkDir(filepath.Join("../../..", folder), func(path string, _ fs.DirEntry, _ error) error {
			_, _ = os.Stat(path)
			return nil
		})
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	path := filepath.Join(binaryFolder, "quotalog")
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", path, "../../../cmd/quotalog")
	if said, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, said)
	}
	return path, nil
})
