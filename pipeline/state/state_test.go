package state_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline/state"
)

type counter struct{ Count int }

// Upgrade reads version 1, which was a bare number.
func (c *counter) Upgrade(_ int, data []byte) error { return json.Unmarshal(data, &c.Count) }

var (
	counts = state.Declare[counter]("counts", 2)
	words  = state.Declare[[]string]("words", 1)
)

func TestAPartIsUpgradedAndAForeignOneIsKept(t *testing.T) {
	var s state.State
	early := counts.In(&s)
	require.NoError(t, json.Unmarshal([]byte(`{"version":2,"parts":{"counts":{"version":1,"value":7},"other":{"version":9,"value":[1]}}}`), &s))
	assert.Equal(t, 7, early.Count)
	*words.In(&s) = []string{"new"}
	saved, err := json.Marshal(s)
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":2,"parts":{"counts":{"version":2,"value":{"Count":7}},
		"other":{"version":9,"value":[1]},"words":{"version":1,"value":["new"]}}}`, string(saved))
}

func TestTheMembersOfVersion1BecomeParts(t *testing.T) {
	for _, saved := range []string{`{"counts":7,"words":["old"]}`, `{"counts":7,"stages":{"words":["old"]}}`} {
		var s state.State
		require.NoError(t, json.Unmarshal([]byte(saved), &s))
		assert.Equal(t, 7, counts.In(&s).Count)
		assert.Equal(t, []string{"old"}, *words.In(&s))
	}
}

func TestWhatANewerReleaseWroteIsRefused(t *testing.T) {
	for _, saved := range []string{`{"version":3,"parts":[]}`, `{"version":2,"parts":{"words":{"version":2,"value":0}}}`} {
		assert.ErrorIs(t, json.Unmarshal([]byte(saved), new(state.State)), state.ErrNewer)
	}
}
