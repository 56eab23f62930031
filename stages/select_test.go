package stages_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

func TestABareLineTakesTheTimeOfTheLineBefore(t *testing.T) {
	var out bytes.Buffer
	chain := pipeline.Chain(pipeline.JSON(&out), stages.Default(stages.Options{})...)
	feed(t, chain, []byte("2026-09-12T12:00:00Z INFO:     access\n2026-09-12T12:00:09Z INFO:     access\na banner\n"+
		"Deactivating account due to client error account_id=a status=401\n2026-09-12T12:01:00Z INFO:     access\n"))
	assert.Regexp(t, `"time":"2026-09-12T12:00:09Z"[^\n]*"codexlb.event":"blocked"`, out.String())
}
