package daemon

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grafana/dskit/services"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/field"
)

// rig runs a tail on a clock that only the test moves. The clock starts at noon.
type rig struct {
	*testing.T
	*Daemon
	folder  string
	paths   []string
	stdin   io.Reader
	stores  []pipeline.Source
	options Options
	manager *services.Manager

	pending bytes.Buffer
	mu      sync.Mutex
	// delivered is what the sink has flushed, which it cannot while it is down.
	delivered strings.Builder
	down      bool
	problems  []error
}

var noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)

func simulate(t *testing.T, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		state, err := checkpoint.Open(t.TempDir(), "state.json")
		require.NoError(t, err)
		defer func() { _ = state.Close() }()
		r := &rig{T: t, folder: filepath.Join(t.TempDir(), "archive")}
		r.paths = []string{r.folder}
		r.options = Options{
			Lookback: quota.Horizon, State: state, Sink: pipeline.JSON(&r.pending), Flush: r.flush,
			OnSkip: func(skip.Notice) {}, OnCaughtUp: func(pipeline.Totals) {},
			OnProblem: func(err error) { r.guarded(func() { r.problems = append(r.problems, err) }) },
		}
		defer r.stop()
		test(r)
	})
}

func (r *rig) guarded(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) setDown(down bool) { r.guarded(func() { r.down = down }) }

func (r *rig) flush(ctx context.Context) error {
	for {
		r.guarded(func() {
			if !r.down {
				_, _ = r.pending.WriteTo(&r.delivered)
			}
		})
		if r.pending.Len() == 0 || timing.Sleep(ctx, time.Second) != nil {
			return ctx.Err()
		}
	}
}

// start gives the tail time to catch up.
func (r *rig) start() {
	r.pending.Reset()
	r.options.Sources = append([]pipeline.Source{pipeline.Files(r.stdin, r.paths...)}, r.stores...)
	r.Daemon = New(r.options)
	var err error
	r.manager, err = services.NewManager(r.Services()...)
	require.NoError(r, err)
	require.NoError(r, services.StartManagerAndAwaitHealthy(r.Context(), r.manager))
	time.Sleep(3 * time.Second)
}

func (r *rig) stop() {
	require.NoError(r, services.StopManagerAndAwaitStopped(r.Context(), r.manager))
	require.Empty(r, r.manager.ServicesByState()[services.Failed])
}

// entries gives one key of each delivered entry of a kind.
func (r *rig) entries(event, key string) (values []string) {
	r.guarded(func() {
		for line := range strings.Lines(r.delivered.String()) {
			if fields := gjson.Parse(line).Map(); fields[field.Event].Str == event {
				values = append(values, fields[key].String())
			}
		}
	})
	return values
}

// refuse archives a refusal, and gives its file.
func (r *rig) refuse(account string, at, until time.Time) string {
	turn := synth.Turn{Account: account, RequestID: account + at.Format("-150405")}
	return filetest.Archive(r, r.folder, at, turn.Refusal(at, synth.Window{ResetAt: until}))
}
