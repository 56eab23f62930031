package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/stages/field"
)

// tailStore prepares a tail of a store that pushes to a Loki.
func (h *host) tailStore(s *storetest.Store, lokiURL string) *process {
	return h.command("tail", s.Arg, "--state.dir", h.state, "--loki.url", lokiURL, "--http.listen", ":0")
}

// awaitState waits until the API shows an account in a state, or not at all for "".
func (p *process) awaitState(of storetest.Account, want string) {
	p.t.Helper()
	await(p.t, of.ID+" to be "+want, func() bool {
		status, body := p.get("/api/v1/status")
		got := ""
		for _, state := range gjson.Get(body, "states").Array() {
			if fields := state.Map(); fields[field.AccountID].Str == of.ID {
				got = fields[field.State].Str
			}
		}
		return status == http.StatusOK && got == want
	})
}

// storeWriter plays a codex-lb whose accounts a and b have traffic, while an operator changes others.
type storeWriter struct {
	*storetest.Store
	busy []storetest.Account
	// revoked is revoked and logged in again, in turns. guest is the latest account to be imported.
	revoked, guest storetest.Account
	// changes has the entries that the operator's doings must give, in order.
	changes []string
	guests  int
}

// traffic gives rows that each make one entry: a failed request, and a reading that differs.
func (w *storeWriter) traffic(n int, at time.Time) []storetest.Row {
	account := w.busy[n%len(w.busy)]
	return []storetest.Row{
		storetest.Request{Account: account, At: at, ID: fmt.Sprint("request", n), Code: "server_is_overloaded"},
		storetest.Reading{Account: account, At: at, Primary: storetest.Week(float64(1+n%89), account.Created.AddDate(0, 0, 6))},
	}
}

func (w *storeWriter) isRevoked() bool { return len(w.of(w.revoked))%2 == 1 }

func (w *storeWriter) of(a storetest.Account) []string {
	return slices.DeleteFunc(slices.Clone(w.changes), func(change string) bool { return !strings.HasPrefix(change, a.ID) })
}

func (w *storeWriter) flip() {
	status, event := "reauth_required", field.EventBlocked
	if w.isRevoked() {
		status, event = "active", field.EventUnblocked
	}
	w.SetStatus(w.revoked, status, time.Time{}, time.Time{})
	w.changes = append(w.changes, w.revoked.ID+" "+event)
}

// swapGuest deletes the guest, or imports another that is deactivated.
func (w *storeWriter) swapGuest() {
	if w.guest.ID != "" {
		w.Delete(w.guest)
		w.changes, w.guest = append(w.changes, w.guest.ID+" "+field.EventUnblocked), storetest.Account{}
		return
	}
	w.guests++
	id := fmt.Sprint("guest", w.guests)
	w.guest = storetest.Account{Handle: id, ID: id, Seat: "seat", Status: "deactivated", Created: time.Now()}
	w.Add(w.guest)
	w.changes = append(w.changes, id+" "+field.EventBlocked)
}

// awaitSeen waits until p shows the table as it is. A change that is undone before any tail has seen it is none.
func (w *storeWriter) awaitSeen(p *process) {
	p.t.Helper()
	p.awaitState(w.revoked, map[bool]string{true: "blocked", false: "ok"}[w.isRevoked()])
	if w.guest.ID != "" {
		p.awaitState(w.guest, "blocked")
	} else {
		p.awaitState(storetest.Account{ID: fmt.Sprint("guest", w.guests)}, "")
	}
}

func TestFaultsWithAStore(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, s *storetest.Store) {
		t.Helper()
		t.Parallel()
		h, created := newHost(t), time.Now().Add(-time.Hour)
		w := &storeWriter{
			Store: s, revoked: storetest.NewAccount('c', created),
			busy: []storetest.Account{storetest.NewAccount('a', created), storetest.NewAccount('b', created)},
		}
		const history = 100
		rows := []storetest.Row{w.busy[0], w.busy[1], w.revoked, storetest.Reading{Account: w.revoked, At: created, Primary: storetest.Week(1, created.AddDate(0, 0, 6))}}
		for n := range history {
			rows = append(rows, w.traffic(n, created.Add(time.Duration(n)*30*time.Second))...)
		}
		s.Add(rows...)

		stop, written := make(chan struct{}), make(chan int, 1)
		go func() {
			for n := history; ; n++ {
				select {
				case <-stop:
					written <- n
					return
				case <-t.Context().Done():
					return
				case <-time.After(100 * time.Millisecond):
					assert.NoError(t, s.Try(storetest.SQL(w.traffic(n, time.Now())...)))
				}
			}
		}()
		network := newNetwork(t, h.loki.URL)
		killOften(t, h, w, network)
		close(stop)
		turns := <-written

		network.set(none)
		last := h.tailStore(s, network.URL).start()
		w.awaitSeen(last)
		rowEntries := func(lines []string) []string {
			return slices.DeleteFunc(slices.Compact(events(lines)), func(line string) bool {
				event := gjson.Parse(line).Map()[field.Event].Str
				return event != field.EventQuota && event != field.EventError
			})
		}
		await(t, "every entry", func() bool {
			return len(rowEntries(h.loki.Lines())) >= 2*turns+1 && len(blockEntries(h.loki.Lines())) >= len(w.changes)
		})
		last.stop()

		replay := h.command("replay", "--format", "json", s.Arg).start()
		require.Zero(t, replay.exit())
		assert.Equal(t, rowEntries(strings.Split(replay.stdout.String(), "\n")), rowEntries(h.loki.Lines()))
		assert.ElementsMatch(t, w.changes, blockEntries(h.loki.Lines()), "a repeat that differs counts as a change too many")
		all := events(h.loki.Lines())
		t.Logf("%d turns and %d changes of accounts; %d entries were repeated", turns, len(w.changes), len(all)-len(slices.Compact(all)))
	})
}

// killOften changes accounts before, during and at the very end of each life of tail.
func killOften(t *testing.T, h *host, w *storeWriter, network *network) {
	t.Helper()
	rng := rand.New(rand.NewPCG(*seed, 3))
	for kill := range *kills / 2 {
		fault := []fault{lokiFlaky, lokiGone, none, lokiGone, lokiGone, lokiFlaky}[kill%6]
		network.set(fault)
		p := h.tailStore(w.Store, network.URL).start()
		w.awaitSeen(p)
		if fault == lokiGone {
			w.flip()
			w.swapGuest()
			w.awaitSeen(p)
		}
		w.flip()
		time.Sleep(time.Duration(rng.ExpFloat64() * float64(500*time.Millisecond)))
		require.NoError(t, p.Process.Kill())
		require.Equal(t, -1, p.exit(), "it ended by itself")
		require.NotRegexp(t, "damaged|skipped|cannot read", p.stderr.String())
		w.swapGuest()
	}
}

// blockEntries gives the account and the event of each distinct entry that starts or ends a block.
func blockEntries(lines []string) (found []string) {
	for _, line := range slices.Compact(events(lines)) {
		fields := gjson.Parse(line).Map()
		if event := fields[field.Event].Str; event == field.EventBlocked || event == field.EventUnblocked {
			found = append(found, fields[field.AccountID].Str+" "+event)
		}
	}
	return found
}
