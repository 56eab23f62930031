package daemon

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/lokitest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline/loki"
)

func newFake(t *testing.T) *lokitest.Fake {
	t.Helper()
	fake := lokitest.NewFake(t)
	fake.Config.SetKeepAlivesEnabled(false) // an open connection would stop the simulated clock
	return fake
}

// startPushing starts the tail with a new Loki sink.
func (r *rig) startPushing(url string) {
	config := loki.NewConfig(url)
	config.Follow = true
	sink, err := loki.New(config)
	require.NoError(r, err)
	r.options.Sink, r.options.Flush, r.options.Loki = sink, sink.Flush, sink
	r.start()
}

func TestMemoryStaysFlatWhileLokiIsDown(t *testing.T) {
	fake := newFake(t)
	fake.Answer(func(lokitest.Push) (int, string) { return http.StatusServiceUnavailable, "" })
	simulate(t, func(r *rig) {
		r.startPushing(fake.URL)
		// Each lot gives about 4 MB of entries.
		const lot = 10_000
		heapAfter := func(lots int) int64 {
			for range lots {
				reading := synth.Turn{Account: "a"}.Reading(time.Now(), synth.Window{Minutes: 300, ResetAt: noon.Add(time.Hour)}, synth.Window{})
				filetest.Archive(r, r.folder, noon, []byte(strings.Repeat(string(reading), lot)))
				time.Sleep(10 * time.Second)
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the first only moves pooled buffers aside
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		before := heapAfter(1)
		assert.Less(r, heapAfter(3)-before, int64(3<<20))
		v := r.View()
		assert.EqualValues(r, 4*lot, v.Read.Lines)
		assert.True(r, v.Delivery.Failing)
		assert.Positive(r, v.Delivery.Retried)
	})
}
