package daemon

import (
	"testing"
	"time"

	"github.com/grafana/dskit/services"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/hooktest"
	"github.com/quotalog/quotalog/pipeline/notify"
	"github.com/quotalog/quotalog/stages/field"
)

// notifying is a rig with one webhook.
type notifying struct {
	*rig
	hooktest.Hook
	positions string
	service   services.Service
}

func simulateNotifying(t *testing.T, test func(*notifying)) {
	t.Helper()
	simulate(t, func(r *rig) {
		n := &notifying{rig: r, positions: r.TempDir()}
		defer n.stop()
		test(n)
	})
}

func (n *notifying) start() {
	sink, err := notify.New(notify.Config{URLs: notify.URLs{"http://hook.invalid"}, Dir: n.positions, Location: time.UTC, Transport: &n.Hook})
	require.NoError(n, err)
	n.rig.start()
	n.service = n.Notify(sink)
	require.NoError(n, services.StartAndAwaitRunning(n.Context(), n.service))
	time.Sleep(5 * time.Second)
}

func (n *notifying) stop() {
	require.NoError(n, services.StopAndAwaitTerminated(n.Context(), n.service))
	n.rig.stop()
}

// hears checks that one message comes within 5 s.
func (n *notifying) hears(want string) {
	n.Helper()
	time.Sleep(5 * time.Second)
	texts := n.Texts()
	require.Len(n, texts, 1)
	assert.Contains(n, texts[0], want)
}

func TestMessagesLeaveOnceWhileLokiIsDown(t *testing.T) {
	simulateNotifying(t, func(n *notifying) {
		n.refuse("alice", noon.Add(-3*time.Hour), noon.Add(-2*time.Hour))
		n.start()
		assert.Empty(n, n.Texts(), "that outage is history")

		n.setDown(true)
		back := noon.Add(time.Minute)
		n.refuse("alice", time.Now(), back)
		n.hears("The Codex pool is empty: 0 of 1 account free. Next back: alice, 12:01 UTC")
		n.stop()
		n.start()
		time.Sleep(time.Until(back))
		assert.Empty(n, n.Texts(), "a restart repeats nothing")
		n.hears("The Codex pool is back")
		n.refuse("alice", time.Now(), noon.Add(time.Hour))
		n.hears("Next back: alice, 13:00 UTC")
		assert.Len(n, n.entries(field.EventBlocked, field.AccountID), 1)

		n.setDown(false)
		time.Sleep(20 * time.Second)
		assert.Len(n, n.entries(field.EventBlocked, field.AccountID), 3)
		assert.Empty(n, n.Texts(), "delivery has gone over the same records")
	})
}

func TestALongAbsenceIsOneMessage(t *testing.T) {
	simulateNotifying(t, func(n *notifying) {
		n.refuse("alice", noon.Add(-time.Minute), noon.Add(time.Hour))
		n.setDown(true)
		n.start()
		n.hears("Next back: alice, 13:00 UTC")
		n.stop()

		time.Sleep(9 * time.Hour)
		for hour := time.Duration(2); hour < 9; hour += 2 {
			n.refuse("alice", noon.Add(hour*time.Hour), noon.Add(hour*time.Hour+90*time.Minute))
		}
		n.start()
		n.hears("still empty: 0 of 1 account free. Next back: alice, 21:30 UTC")
	})
}

func TestADeadWebhookDelaysNeitherDeliveryNorTheView(t *testing.T) {
	simulateNotifying(t, func(n *notifying) {
		n.Answer(hooktest.Hang)
		n.refuse("alice", noon.Add(-time.Minute), noon.Add(time.Hour))
		n.start()
		require.Len(n, n.Take(), 1)
		n.refuse("bob", time.Now(), noon.Add(time.Hour))
		time.Sleep(time.Second)
		assert.Equal(n, []string{"alice", "bob"}, n.entries(field.EventBlocked, field.AccountID))
		assert.Equal(n, 2, n.View().Snapshot.Totals.Blocked)
	})
}
