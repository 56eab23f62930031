package daemon

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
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

func TestRecordHoursAheadWaitsAndHoldsNothingUp(t *testing.T) {
	fake := newFake(t)
	var clock atomic.Int64
	fake.Answer(func(p lokitest.Push) (int, string) {
		early := 0
		for _, e := range p.Streams[0].Entries {
			if e.Timestamp.Unix() > clock.Load()+600 {
				early++
			}
		}
		if early > 0 {
			return http.StatusBadRequest, fmt.Sprintf("%d errors like: entry has timestamp too new", early)
		}
		return http.StatusNoContent, ""
	})
	stored := func(id string) int {
		return strings.Count(strings.Join(fake.Lines(), ""), `"refusal","codexlb.account_id":"`+id)
	}

	simulate(t, func(r *rig) {
		clock.Store(noon.Unix())
		r.refuse("ahead", noon.Add(3*time.Hour), noon.Add(5*time.Hour))
		r.startPushing(fake.URL)
		r.refuse("present", time.Now(), noon.Add(5*time.Hour))
		time.Sleep(10 * time.Second)
		assert.Equal(r, 1, stored("present"))
		assert.Zero(r, stored("ahead"))

		r.stop()
		time.Sleep(2*time.Hour + 54*time.Minute)
		clock.Store(time.Now().Unix())
		r.startPushing(fake.URL)
		assert.Zero(r, stored("ahead"))
		time.Sleep(time.Minute)
		assert.Equal(r, 1, stored("ahead"))
		assert.Empty(r, r.View().Delivery.Refused)
	})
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
