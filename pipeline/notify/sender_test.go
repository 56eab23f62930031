package notify

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/hooktest"
	"github.com/quotalog/quotalog/stages/pool"
)

var outage = spent("alice", 48*time.Hour)

func (r *rig) positions() []string {
	files, err := filepath.Glob(filepath.Join(r.config.Dir, "*"))
	require.NoError(r, err)
	return files
}

func TestEachURLHasAPositionOfItsOwn(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		assert.Len(r, r.show(pool.Empty, outage), 1)
		r.start()
		assert.Empty(r, r.show(pool.Empty, outage))

		r.config.URLs = append(URLs{"http://new.invalid/CANARY"}, r.config.URLs...)
		r.start()
		r.hold(time.Minute, pool.Empty, outage)
		requests := r.Take()
		require.Len(r, requests, 1)
		assert.Equal(r, "http://new.invalid/CANARY", requests[0].URL)

		require.Len(r, r.positions(), 2)
		for _, file := range r.positions() {
			data, err := os.ReadFile(file)
			require.NoError(r, err)
			assert.NotRegexp(r, "CANARY|invalid", filepath.Base(file)+string(data))
			info, err := os.Stat(file)
			require.NoError(r, err)
			assert.Equal(r, os.FileMode(0o600), info.Mode())
		}
	})
}

func TestARestartThatCannotReadTakesNothingBack(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		assert.Len(r, r.show(pool.Empty, outage), 1)
		r.start()
		r.sink.SetPartial(true)
		r.beat(snapshot(noon.Add(-time.Minute), pool.Healthy, free("alice")))
		time.Sleep(time.Minute)
		assert.Empty(r, r.Texts())
	})
}

func TestABadPositionIsReportedAndStopsNothing(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.show(pool.Empty, outage)
		require.NoError(r, os.WriteFile(r.positions()[0], []byte(`{"version":1,"told`), 0o600))
		r.start()
		assert.Len(r, r.show(pool.Empty, outage), 1)

		require.NoError(r, os.RemoveAll(r.config.Dir))
		require.NoError(r, os.WriteFile(r.config.Dir, nil, 0o600))
		assert.Len(r, r.show(pool.Healthy, free("alice")), 1)
		assert.Empty(r, r.show(pool.Healthy, free("alice")))
		require.Len(r, r.reported(), 2)
		assert.Contains(r, r.reported()[0], "is damaged")
		assert.Contains(r, r.reported()[1], "cannot save its position")

		require.NoError(r, os.Remove(r.config.Dir))
		r.show(pool.Healthy, free("alice"))
		assert.Len(r, r.positions(), 1)
	})
}

func TestAWebhookThatReturnsHearsOfThePresent(t *testing.T) {
	simulate(t, func(r *rig) {
		r.Answer(hooktest.Status(http.StatusBadGateway, "", ""))
		r.start()
		r.hold(time.Hour, pool.Low, outage, free("bob"))
		r.hold(time.Hour, pool.Empty, outage, loggedOut("bob"))
		r.Answer(nil)
		assert.InDelta(r, 320, len(r.Take()), 90, "tries are 15 to 30 s apart")
		r.hold(time.Hour, pool.Empty, outage, loggedOut("bob"))
		texts := r.Texts()
		require.Len(r, texts, 1)
		assert.Contains(r, texts[0], "The Codex pool is empty: 0 of 2 accounts free. Next back: alice, Mon 14 Sep 14:00 CEST (in 1d22h).\nbob needs a login.")
		assert.Equal(r, "notify URL 1 (json): it answered 502 Bad Gateway; trying again", r.reported()[0])
	})
}

func TestAPauseThatAServiceAsksForIsKept(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"seconds":  hooktest.Status(429, "90", "rate_limited"),
		"date":     hooktest.Status(503, noon.Add(92*time.Second).Format(http.TimeFormat), ""),
		"discord":  hooktest.Status(429, "", `{"message":"You are being rate limited.","retry_after":90.5,"global":false}`),
		"telegram": hooktest.Status(429, "", `{"ok":false,"error_code":429,"parameters":{"retry_after":90}}`),
	} {
		for _, restart := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				simulate(t, func(r *rig) {
					r.Answer(answer)
					r.start()
					r.hold(3*time.Second, pool.Low, outage, free("bob"))
					if r.Answer(nil); restart {
						r.start()
					}
					r.hold(time.Hour, pool.Empty, outage)
					requests := r.Take()
					require.Len(r, requests, 2)
					assert.InDelta(r, 90.5, requests[1].At.Sub(requests[0].At).Seconds(), 0.5)
				})
			})
		}
	}
}

func TestARefusedURLIsSeldomTried(t *testing.T) {
	simulate(t, func(r *rig) {
		r.Answer(hooktest.Status(http.StatusNotFound, "", ""))
		r.start()
		r.hold(time.Hour, pool.Empty, outage)
		assert.InDelta(r, 8, len(r.Take()), 3)

		r.config.URLs = URLs{"discord+http://hook.invalid/CANARY"}
		r.start()
		r.hold(time.Hour, pool.Empty, outage)
		assert.Len(r, r.Take(), 1, "Discord bans those who go on")
	})
}

func TestADeadWebhookHoldsNothingUp(t *testing.T) {
	simulate(t, func(r *rig) {
		r.config.URLs = URLs{"http://dead.invalid/", "http://live.invalid/"}
		r.Answer(func(w http.ResponseWriter, request *http.Request) {
			if request.Host == "dead.invalid" {
				hooktest.Hang(w, request)
			}
		})
		r.start()
		assert.Len(r, r.show(pool.Empty, outage), 2)
		assert.Equal(r, []string{"The Codex pool is back: 1 of 1 account free (alice)."}, r.show(pool.Healthy, free("alice")))
		r.stop()
		assert.Equal(r, 6*time.Second+stopWithin, time.Since(noon))
	})
}

func TestAMessageOnItsWayAtAStopIsNotRepeated(t *testing.T) {
	simulate(t, func(r *rig) {
		r.Answer(func(http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) })
		r.start()
		r.hold(quietFor+time.Millisecond, pool.Empty, outage)
		r.start()
		assert.Len(r, r.show(pool.Empty, outage), 1)
	})
}
