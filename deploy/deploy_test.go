// Package deploy_test runs the checkers of the files here. The tests in
// dashboards/check run loki.yaml and prometheus.yaml on the real servers.
package deploy_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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
		Environment map[string]string
		Ports       []struct {
			HostIP string `json:"host_ip"`
		}
		Volumes []struct {
			Type, Source, Target string
			ReadOnly             bool `json:"read_only"`
		}
	}
	Volumes map[string]struct {
		Name     string
		External bool
	}
}

// compose resolves compose.yaml, with the files on top of it and no variable but those given.
func compose(t *testing.T, variables map[string]string, files ...string) (p project) {
	t.Helper()
	for _, name := range []string{"DATA_DIR", "ARCHIVE", "POSTGRES", "VOLUME"} {
		t.Setenv("CODEX_LB_"+name, variables[name])
	}
	args := []string{"-f", "compose.yaml"}
	for _, file := range files {
		args = append(args, "-f", file)
	}
	require.NoError(t, json.Unmarshal(check(t, "docker-compose", append(args, "config", "--format", "json")...), &p))
	return p
}

func TestCompose(t *testing.T) {
	home, data, archive := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	usual := filepath.Join(home, ".codex-lb")
	require.NoError(t, os.Mkdir(usual, 0o755))
	const postgres = "postgresql://quotalog@db/codexlb"
	all := map[string]string{"DATA_DIR": data, "ARCHIVE": archive, "POSTGRES": postgres}

	// inputs is what quotalog finds in its container, by the names that they have outside.
	type inputs struct{ data, archive, database string }
	for name, c := range map[string]struct {
		variables map[string]string
		files     []string
		want      inputs
	}{
		"no variable":        {want: inputs{data: usual}},
		"every variable":     {variables: all, want: inputs{data, archive, postgres}},
		"an archive alone":   {variables: map[string]string{"ARCHIVE": archive}, want: inputs{data: archive, archive: archive}},
		"a volume":           {files: []string{"compose.volume.yaml"}, want: inputs{data: "codex-lb"}},
		"the demo is sealed": {variables: all, files: []string{"compose.demo.yaml"}, want: inputs{data: "archive", archive: "archive"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := compose(t, c.variables, c.files...)
			for name, service := range p.Services {
				for _, port := range service.Ports {
					assert.Equal(t, "127.0.0.1", port.HostIP, name)
				}
				for _, v := range service.Volumes {
					if v.Type == "bind" {
						_, err := os.Stat(v.Source)
						require.NoError(t, err, name)
					}
				}
			}
			quotalog, mounts := p.Services["quotalog"], map[string]string{}
			for _, v := range quotalog.Volumes {
				mounts[v.Target] = v.Source
				assert.Equal(t, v.Target != "/var/lib/quotalog", v.ReadOnly, v.Target)
			}
			assert.Equal(t, c.want, inputs{
				data:     mounts["/var/lib/codex-lb"],
				archive:  mounts[quotalog.Environment["CODEX_LB_CONVERSATION_ARCHIVE_DIR"]],
				database: quotalog.Environment["CODEX_LB_DATABASE_URL"],
			})
		})
	}
}

func TestComposeCannotRemoveTheVolumeOfCodexLB(t *testing.T) {
	volume := compose(t, nil, "compose.volume.yaml").Volumes["codex-lb"]
	assert.Equal(t, "codex-lb-data", volume.Name)
	assert.True(t, volume.External)
}

// The image is built without cgo, and from only the files that Dockerfile.dockerignore lets in.
func TestTheImageHasItsSources(t *testing.T) {
	ignore, err := os.ReadFile("Dockerfile.dockerignore")
	require.NoError(t, err)
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	t.Setenv("CGO_ENABLED", "0")
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}`
	files := check(t, "go", "list", "-deps", "-f", ownFiles, "../cmd/quotalog", "./demo")
	require.NotEmpty(t, files)
	for file := range strings.Lines(string(files)) {
		assert.True(t, slices.ContainsFunc(strings.Fields(string(ignore)), func(rule string) bool {
			kept, ok := strings.CutPrefix(rule, "!")
			return ok && strings.HasPrefix(file, filepath.Join(root, kept))
		}), file)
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
