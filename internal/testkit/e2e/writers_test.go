package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

func TestSeveralWritersGiveTheFreshestEvidence(t *testing.T) {
	t.Parallel()
	loki := lokitest.StartReal(t)
	replicas := []*host{newHost(t), newHost(t)}
	now := time.Now()
	window := synth.Window{Used: 50, Minutes: 300, ResetAt: now.Add(time.Hour)}
	// One replica sees each account refused and the other sees it served, in either order.
	var want []string
	for step, at := range []time.Time{now.Add(-20 * time.Minute), now.Add(-10 * time.Minute)} {
		for i := range 20 {
			turn := synth.Turn{Account: fmt.Sprint("account", i), Seat: "seat"}
			line := turn.Reading(at, window, synth.Window{})
			if i%2 == step {
				line = turn.Refusal(at, window)
			}
			if i%2 == 1 && step == 1 {
				want = append(want, turn.Account)
			}
			filetest.Archive(t, replicas[(i/2+step)%2].archive, at, line)
		}
	}
	for _, h := range replicas {
		h.tail("--loki.url", loki.URL).start().says("caught up")
	}

	const blockedNow = `last_over_time({service_name="quotalog", codexlb_event=~"state|blocked|unblocked"} | json | unwrap codexlb_blocked [5m])` +
		` by (codexlb_account_id, codexlb_seat, codexlb_limit_family) == 1`
	for ago := range 8 {
		var blocked []string
		for _, sample := range loki.Query(t, blockedNow, now.Add(-time.Duration(ago)*time.Minute)) {
			blocked = append(blocked, sample.Labels["codexlb_account_id"])
		}
		assert.ElementsMatch(t, want, blocked, "%d minutes ago", ago)
	}
}
