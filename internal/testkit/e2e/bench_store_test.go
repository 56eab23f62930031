package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
)

// BenchmarkFollowStore measures a tail of 20 accounts that has just read a day of history.
func BenchmarkFollowStore(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkFollowStore(b, storetest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { benchmarkFollowStore(b, storetest.StartPostgres(b).NewStore(b)) })
}

func benchmarkFollowStore(b *testing.B, s *storetest.Store) {
	b.Helper()
	accounts := s.Fill(storetest.Synthetic{Seed: 1, Accounts: 20, Start: time.Now().Add(-24 * time.Hour), Length: 24 * time.Hour})
	h := newHost(b)
	p := h.command("tail", s.Arg, h.archive, "--state.dir", h.state, "--format", "json", "--http.listen", ":0").start()
	p.says("caught up")

	// An iteration is the 3 s between two polls of codex-lb.
	b.Run("idle", func(b *testing.B) {
		report, week := p.meter(b), storetest.Week(1, time.Now().AddDate(0, 0, 3))
		for n := 0; b.Loop(); n++ {
			s.Add(storetest.Reading{Account: accounts[n%len(accounts)], At: time.Now(), Primary: week})
			time.Sleep(3 * time.Second)
		}
		report()
	})
	b.Run("pause-to-api", func(b *testing.B) {
		var times []time.Duration
		for n := 0; b.Loop(); n++ {
			account := storetest.Account{Handle: fmt.Sprint("new", n), ID: fmt.Sprint("new", n), Seat: "seat", Created: time.Now()}
			s.Add(account)
			p.awaitState(account, "ok")
			time.Sleep(rand.N(time.Second)) // out of step with the polling
			began := time.Now()
			s.SetStatus(account, "paused", time.Time{}, time.Time{})
			p.awaitState(account, "paused")
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(times[len(times)-1].Seconds()*1000, "max-ms")
	})
}
