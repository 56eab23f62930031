package field

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

const random = "CANARYx7Qm2LpVt9KzRw4NbYs8HdJf3GcTu6XaEi5Wo"

func TestASecretAnywhereMakesNoIdentifier(t *testing.T) {
	for _, secret := range []string{"sk-CANARY", "sk-proj-CANARY", "sk-clb-CANARY", "eyJCANARY.a.b", "rt_CANARY", "rt.1.CANARY", "ghp_CANARY", "Bearer:CANARY"} {
		for _, before := range []string{"", "req-", "key_", "a.", "a:", "a/", "a=", "a+", "gpt-5.5-", "7"} {
			assert.False(t, Identifier.Allows(before+secret), before+secret)
		}
	}
	for _, glued := range []string{"keysk-CANARY", "task-proj-CANARY", "xeyJCANARY", "task-" + random, "start_" + random, "a-hf_" + random} {
		assert.False(t, Identifier.Allows(glued), glued)
	}
	assert.False(t, Word.Allows("bad_sk-canary"))
	assert.False(t, Name.Allows("my key sk-clb-"+random))
}

func TestOrdinaryIdentifiersStay(t *testing.T) {
	for _, id := range []string{
		"task-123", "TASK-123", "task-972b247e-6b7e-4a4c-b11f-a31733542a34", "task-01J8ZQ4V7X2M9K3T5R6W8Y0ABC", "disk-check-1", "flask-app/2.1",
		"task-Refactor-the-Login-page-for-Mobile-users", "task-admin-7", "helpdesk-bot", "abort_error", "report_2026-09-12", "smart_retry",
		"resp_0f48147e7b2d4686af6330238fcda1fa0f48147e7b2d4686af", "chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG", "sess-1", "hf_model",
		"gpt-5.5", "GPT-5.3-Codex-Spark", "gpt-realtime", "openai/gpt-oss-120b", "codex_cli_rs", "codex_sdk_ts", "OpenAI/Python",
	} {
		assert.True(t, Identifier.Allows(id), id)
	}
	assert.True(t, Name.Allows("sk-team"))
}

func TestRandomKeysAreFoundAndRandomIDsStay(t *testing.T) {
	source, raw := rand.NewChaCha8([32]byte{}), make([]byte, 36)
	missed, dropped := 0, 0
	for range 20_000 {
		_, _ = source.Read(raw)
		text := base64.RawURLEncoding.EncodeToString(raw)
		if Identifier.Allows("task-" + text) { // the hardest place: the key's mark ends a word
			missed++
		}
		if !Identifier.Allows("req_" + text[:21]) {
			dropped++
		}
		assert.True(t, Identifier.Allows("task-"+hex.EncodeToString(raw)))
	}
	t.Logf("missed %d keys, dropped %d ids", missed, dropped)
	assert.Less(t, missed, 20)
	assert.Less(t, dropped, 20)
}

func BenchmarkIdentifier(b *testing.B) {
	for b.Loop() {
		Identifier.Allows("972b247e-6b7e-4a4c-b11f-a31733542a34")
	}
}
