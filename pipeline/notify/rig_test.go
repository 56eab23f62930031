package notify

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/internal/testkit/hooktest"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// noon is 14:00 in the rig's zone.
var noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)

// rig runs a sink on a clock that only the test moves, and a transport that opens no socket.
type rig struct {
	*testing.T
	hooktest.Hook
	config Config
	sink   *Sink
	stop   func()

	mu       sync.Mutex
	problems []string
}

func simulate(t *testing.T, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		r := &rig{T: t, stop: func() {}}
		r.config = Config{
			URLs: URLs{"http://hook.invalid/CANARY"}, Dir: t.TempDir(), Location: time.FixedZone("CEST", 2*3600), Transport: &r.Hook,
			OnProblem: func(err error) {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.problems = append(r.problems, err.Error())
			},
		}
		defer func() { r.stop() }()
		test(r)
	})
}

// start stops the sink that runs, if there is one.
func (r *rig) start() {
	r.stop()
	sink, err := New(r.config)
	require.NoError(r, err)
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { sink.Run(ctx) })
	r.sink, r.stop = sink, func() { cancel(); running.Wait() }
}

func (r *rig) reported() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.problems
}

func snapshot(at time.Time, state pool.Health, rows ...pool.Row) *pool.Snapshot {
	s := &pool.Snapshot{Time: at, Rows: rows, Listed: true, Totals: pool.Totals{State: state}}
	for i := range rows {
		if rows[i].Family == turn.Codex {
			s.Totals.Add(&rows[i])
		}
	}
	return s
}

func (r *rig) beat(s *pool.Snapshot) {
	for record := range entry.OfSnapshot(s) {
		require.NoError(r, r.sink.Handle(r.Context(), record))
	}
}

// hold shows a pool for a time, with a heartbeat each minute.
func (r *rig) hold(span time.Duration, state pool.Health, rows ...pool.Row) {
	for ; span > 0; span -= time.Minute {
		r.beat(snapshot(time.Now(), state, rows...))
		time.Sleep(min(span, time.Minute))
	}
}

// show gives the messages that a pool brings in 3 s.
func (r *rig) show(state pool.Health, rows ...pool.Row) []string {
	r.hold(3*time.Second, state, rows...)
	return r.Texts()
}

func in(state pool.State, name string) pool.Row {
	return pool.Row{Account: fmt.Sprintf("id-%x", name[max(len(name)-8, 0):]), Name: name, Family: turn.Codex, State: state}
}

func free(name string) pool.Row { return in(pool.OK, name) }

// spent is blocked until some time after noon.
func spent(name string, until time.Duration) pool.Row {
	row := in(pool.Blocked, name)
	row.Block, row.ReturnsAt = &pool.Block{Reason: pool.ReasonQuota, Window: "5h"}, noon.Add(until).Unix()
	return row
}

func loggedOut(name string) pool.Row {
	row := in(pool.Blocked, name)
	row.Block = &pool.Block{Reason: pool.ReasonAuth}
	return row
}
