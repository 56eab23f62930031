// Package deploy_test runs the checkers of the files here. The tests in
// dashboards/check run loki.yaml and prometheus.yaml on the real servers.
package deploy_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// check runs a tool that must succeed with no warning, and gives its output.
func check(t *testing.T, tool string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("skipped: this needs %s on PATH", tool)
	}
	var warnings bytes.Buffer
	command := exec.CommandContext(t.Context(), tool, args...)
	command.Stderr = &warnings
	out, err := command.Output()
	require.NoError(t, err, warnings.String())
	assert.Empty(t, warnings.String())
	return out
}

type project struct {
	Services map[string]struct {
		Ports []struct {
			HostIP string `json:"host_ip"`
		}
		Volumes []struct {
			Type, Source, Target string
			ReadOnly             bool `json:"read_only"`
		}
	}
}

func TestCompose(t *testing.T) {
	archive := t.TempDir()
	t.Setenv("CODEX_LB_ARCHIVE", archive)
	for source, files := range map[string][]string{
		archive:   {"-f", "compose.yaml"},
		"archive": {"-f", "compose.yaml", "-f", "compose.demo.yaml"},
	} {
		var p project
		require.NoError(t, json.Unmarshal(check(t, "docker-compose", append(files, "config", "--format", "json")...), &p))
		var archives []string
		for name, service := range p.Services {
			for _, port := range service.Ports {
				assert.Equal(t, "127.0.0.1", port.HostIP, name)
			}
			for _, v := range service.Volumes {
				if v.Type == "bind" {
					_, err := os.Stat(v.Source)
					require.NoError(t, err, name)
				}
				if name == "quotalog" && v.Target == "/archive" && v.ReadOnly {
					archives = append(archives, v.Source)
				}
			}
		}
		assert.Equal(t, []string{source}, archives)
	}
}

func TestSystemdUnit(t *testing.T) {
	unit, err := os.ReadFile("quotalog@.service")
	require.NoError(t, err)
	// The checker wants the program to exist.
	self, err := os.Executable()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "quotalog@alice.service")
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(unit, []byte("/usr/local/bin/quotalog"), []byte(self)), 0o644))
	check(t, "systemd-analyze", "verify", path)
}
