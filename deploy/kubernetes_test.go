package deploy_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

type container struct {
	Args  []string
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Mounts []struct {
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
}

// An API server takes a manifest whose parts do not fit each other, so that is checked here.
func TestTheKubernetesObjectsFitTogether(t *testing.T) {
	var deployment struct {
		Spec struct {
			Template struct {
				Metadata struct{ Labels map[string]string }
				Spec     struct {
					Containers []container
					Volumes    []struct {
						Claim struct {
							Name string `yaml:"claimName"`
						} `yaml:"persistentVolumeClaim"`
					}
				}
			}
		}
	}
	var claim struct{ Metadata struct{ Name string } }
	var service struct {
		Spec struct {
			Selector map[string]string
			Ports    []struct {
				Target string `yaml:"targetPort"`
			}
		}
	}
	manifest, err := os.ReadFile("kubernetes.yaml")
	require.NoError(t, err)
	objects := yaml.NewDecoder(bytes.NewReader(manifest))
	for _, object := range []any{&deployment, &claim, &service} {
		require.NoError(t, objects.Decode(object))
	}

	pod := deployment.Spec.Template
	tail := pod.Spec.Containers[0]
	assert.Equal(t, pod.Metadata.Labels, service.Spec.Selector)
	assert.Equal(t, tail.Ports[0].Name, service.Spec.Ports[0].Target)
	assert.Contains(t, tail.Args, fmt.Sprintf("--http.listen=0.0.0.0:%d", tail.Ports[0].Number))
	assert.Contains(t, tail.Args, "--state.dir="+tail.Mounts[0].Path)
	assert.Equal(t, claim.Metadata.Name, pod.Spec.Volumes[0].Claim.Name)
}
