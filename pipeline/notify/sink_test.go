package notify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/stages/pool"
)

func TestEachStateOfThePoolIsToldOnce(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		alice, bob, carol := spent("alice", 2*time.Hour), spent("bob", 30*time.Hour), in(pool.Paused, "carol")
		assert.Empty(r, r.show(pool.Healthy, free("alice"), free("bob"), carol))
		assert.Empty(r, r.show(pool.Healthy, free("alice"), bob, carol), "a block alone needs the setting")

		const others = "\nbob has used up its 5h quota, until Sun 13 Sep 20:00 CEST (in 1d06h).\ncarol is paused."
		assert.Equal(r, []string{"The Codex pool is low: 1 of 3 accounts free (alice)." + others}, r.show(pool.Low, free("alice"), bob, carol))

		dry := snapshot(time.Now(), pool.RunningDry, free("alice"), bob, carol)
		dry.Totals.ExhaustsAt = noon.Add(time.Hour).Unix()
		r.beat(dry)
		time.Sleep(3 * time.Second)
		assert.Equal(r, []string{"The Codex pool is running dry: 1 of 3 accounts free (alice). It is forecast to be empty by 15:00 CEST (in 1h00m)." + others}, r.Texts())

		assert.Equal(r, []string{"The Codex pool is empty: 0 of 3 accounts free. Next back: alice, 16:00 CEST (in 2h00m).\n" +
			"alice has used up its 5h quota, until 16:00 CEST (in 2h00m)." + others}, r.show(pool.Empty, alice, bob, carol))
		assert.Empty(r, r.show(pool.Empty, spent("alice", 2*time.Hour+time.Minute), bob, carol))
		assert.Equal(r, []string{"The Codex pool is back, but low: 1 of 3 accounts free (alice)." + others}, r.show(pool.Low, free("alice"), bob, carol))
		assert.Equal(r, []string{"The Codex pool is back to normal: 2 of 2 accounts free (alice, bob)."}, r.show(pool.Healthy, free("alice"), free("bob")))
		assert.Empty(r, r.reported())
	})
}

func TestAReturnThatMovesIsToldAgain(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		assert.Len(r, r.show(pool.Empty, spent("alice", time.Hour)), 1)
		assert.Equal(r, []string{"The Codex pool is still empty: 0 of 1 account free. No return is known.\nalice needs a login."}, r.show(pool.Empty, loggedOut("alice")))
		assert.Equal(r, []string{"The Codex pool is back: 1 of 1 account free (alice)."}, r.show(pool.Healthy, free("alice")))
	})
}

func TestShortOutagesThatRepeatAreToldOnce(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		throttled := func(span time.Duration) []string {
			alice := in(pool.Benched, "alice")
			alice.ReturnsAt = time.Now().Add(30 * time.Second).Unix()
			r.hold(span, pool.Empty, alice)
			return r.Texts()
		}
		back := func(state pool.Health, span time.Duration) []string {
			r.hold(span, state, free("alice"))
			return r.Texts()
		}
		assert.Len(r, throttled(30*time.Second), 1)
		assert.Len(r, back(pool.Healthy, 5*time.Minute), 1)
		for range 5 {
			assert.Empty(r, throttled(30*time.Second))
			assert.Empty(r, back(pool.Low, 15*time.Minute))
			assert.Empty(r, back(pool.Healthy, 5*time.Minute))
		}
		assert.Len(r, throttled(3*time.Minute), 1, "this one outlasts its end")
		assert.Len(r, back(pool.Healthy, time.Hour), 1)

		assert.Len(r, throttled(30*time.Second), 1, "the last one was long ago")
		assert.Len(r, back(pool.Healthy, time.Minute), 1)
		assert.Len(r, r.show(pool.Empty, spent("alice", 9*time.Hour)), 1, "a long one is told at once")
	})
}

func TestALoginIsToldEachTimeThatItIsNeeded(t *testing.T) {
	simulate(t, func(r *rig) {
		for range 2 {
			r.start()
			assert.Equal(r, []string{"alice needs a login.\nCodex pool: 1 of 2 accounts free."}, r.show(pool.Healthy, loggedOut("alice"), free("bob")))
			seated := loggedOut("alice")
			seated.Seat = "11111111"
			assert.Empty(r, r.show(pool.Healthy, seated, free("bob")), "it is the same account")
			assert.Empty(r, r.show(pool.Healthy, free("alice"), free("bob")))
		}
	})
}

func TestTheSettingAddsBlocksAndReturns(t *testing.T) {
	simulate(t, func(r *rig) {
		r.config.Accounts = true
		r.start()
		spark := spent("bob", time.Hour)
		spark.Family = "codex_spark"
		assert.Equal(r, []string{"bob has used up its 5h quota for codex_spark, until 15:00 CEST (in 1h00m).\n" +
			"alice has used up its 5h quota, until 16:00 CEST (in 2h00m).\nCodex pool: 1 of 2 accounts free."},
			r.show(pool.Healthy, spent("alice", 2*time.Hour), free("bob"), spark))
		assert.Empty(r, r.show(pool.Healthy, in(pool.Benched, "alice"), free("bob"), spark), "alice is not back yet")
		assert.Equal(r, []string{"alice is back.\nCodex pool: 2 of 2 accounts free."}, r.show(pool.Healthy, free("alice"), free("bob"), spark))
		assert.Empty(r, r.show(pool.Healthy, free("alice")), "an account that is deleted has not returned")
	})
}

func TestChangesCountBetweenHeartbeats(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		block := entry.OfChange(&pool.Change{Time: time.Now(), Row: loggedOut("alice")})
		empty := entry.OfHealthChange(&pool.HealthChange{Snapshot: *snapshot(time.Now(), pool.Empty, loggedOut("alice"))})
		change := func() []string {
			require.NoError(r, r.sink.Handle(r.Context(), block))
			require.NoError(r, r.sink.Handle(r.Context(), empty))
			time.Sleep(3 * time.Second)
			return r.Texts()
		}
		assert.Empty(r, change(), "the whole pool has not been seen")
		assert.Empty(r, r.show(pool.Healthy, free("alice")))
		assert.Equal(r, []string{"The Codex pool is empty: 0 of 1 account free. No return is known.\nalice needs a login."}, change())
		assert.Empty(r, change())
	})
}

func TestHistoryIsNotTold(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		for hours := 48; hours > 0; hours-- {
			r.beat(snapshot(noon.Add(-time.Duration(hours)*time.Hour), pool.Empty, loggedOut("alice")))
			time.Sleep(10 * time.Second)
		}
		assert.Empty(r, r.show(pool.Healthy, free("alice")))
	})
}

func TestDoubtsAreSaid(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.sink.SetPartial(true)
		s := snapshot(time.Now(), pool.Empty, in(pool.Full, "alice"))
		s.Listed = false
		r.beat(s)
		time.Sleep(3 * time.Second)
		assert.Equal(r, []string{"The Codex pool is empty: 0 of 1 account free. No return is known.\nalice is out of quota, with no known end.\n" +
			"Only the accounts that the logs show are counted.\nSome of codex-lb's records cannot be read, so this may be wrong."}, r.Texts())
	})
}

func crowd(n int) (rows []pool.Row) {
	for i := range n {
		rows = append(rows, free(fmt.Sprintf("team %03d", i)))
	}
	return rows
}

func TestABurstIsOneShortMessage(t *testing.T) {
	simulate(t, func(r *rig) {
		r.config.Accounts = true
		r.start()
		rows := crowd(200)
		for i := range rows {
			if rows[i] = spent(rows[i].Name, time.Duration(200-i)*time.Hour); i%50 == 0 {
				rows[i] = loggedOut(rows[i].Name)
			}
			if i%10 == 0 {
				r.hold(100*time.Millisecond, pool.Healthy, rows...)
			}
		}
		texts := r.show(pool.Empty, rows...)
		require.Len(r, texts, 1)
		lines := strings.Split(texts[0], "\n")
		require.Len(r, lines, 8)
		assert.Equal(r, "The Codex pool is empty: 0 of 200 accounts free. Next back: team 199, 15:00 CEST (in 1h00m).", lines[0])
		assert.Equal(r, "team 000 needs a login.", lines[1])
		assert.Equal(r, "And 194 more: 194 out of quota.", lines[7])
	})
}

func TestALongBurstIsToldAtItsStartAndItsEnd(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		rows := crowd(50)
		for i := range 40 {
			rows[i] = loggedOut(rows[i].Name)
			r.hold(400*time.Millisecond, pool.Healthy, rows...)
		}
		time.Sleep(3 * time.Second)
		requests := r.Take()
		require.Len(r, requests, 2)
		assert.Less(r, requests[0].At.Sub(noon), 3*time.Second)
		assert.Contains(r, requests[1].Text(), "10 of 50 accounts free")
	})
}

func TestChangesThatCancelOutAreNotTold(t *testing.T) {
	simulate(t, func(r *rig) {
		r.start()
		r.hold(time.Second, pool.Empty, in(pool.Benched, "alice"))
		assert.Empty(r, r.show(pool.Healthy, free("alice")))
	})
}
