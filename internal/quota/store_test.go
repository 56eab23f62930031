package quota_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

const spark = "gpt-5.3-codex-spark"

// storeScene starts with account "a" as the only member.
func storeScene(t *testing.T) *scene {
	t.Helper()
	s := sceneOf(t)
	s.census()
	s.stand(0, turn.Active)
	return s
}

func (s *scene) census() { s.stored(0, turn.Turn{Kind: turn.Census, Undated: true}) }

// stored gives the chain a turn from the store, of the scene's account.
func (s *scene) stored(second int, t turn.Turn) {
	t.Time, t.Input = sceneTime(second), "store"
	if t.Kind != turn.Census {
		t.Account, t.Seat = s.Account, s.Seat
	}
	if t.Usage != nil {
		t.RequestID = s.RequestID
	}
	require.NoError(s, s.chain.Handle(s.Context(), t.Record()))
}

func (s *scene) member(second int, m turn.Member) {
	s.stored(second, turn.Turn{Kind: turn.Membership, Handle: s.Account + "_0123abcd" + map[string]string{"t": "__copy2"}[s.Seat], Member: &m})
}

func (s *scene) stand(second int, standing turn.Standing) {
	s.member(second, turn.Member{Standing: standing})
}

func (s *scene) hold(refusedAt, until int) {
	s.member(refusedAt+1, turn.Member{Standing: turn.Held, RefusedAt: sceneStart + int64(refusedAt), HeldUntil: sceneStart + int64(until)})
}

func slot(minutes int64, used float64, reset int) turn.Slot {
	return turn.Slot{UsedPercent: &used, Minutes: &minutes, ResetAt: new(sceneStart + int64(reset))}
}

func (s *scene) pollOf(second int, family string, r turn.Reading, credits turn.Credits) {
	r.Polled, r.Name = true, family
	s.stored(second, turn.Turn{Kind: turn.Report, Readings: []turn.Reading{r}, Credits: credits})
}

func (s *scene) poll(second int, used float64, reset int) {
	s.pollOf(second, "codex", turn.Reading{Primary: slot(300, used, reset)}, turn.Credits{})
}

func (s *scene) pollSpark(second int, used float64, reset int) {
	s.pollOf(second, spark, turn.Reading{Primary: slot(300, used, reset)}, turn.Credits{})
}

func (s *scene) pollCredits(second int, balance float64) {
	s.pollOf(second, "codex", turn.Reading{Primary: slot(300, 100, 9000)}, turn.Credits{Has: new(true), Balance: &balance})
}

func (s *scene) served(started, second int) {
	s.stored(second, turn.Turn{Kind: turn.Completion, Started: sceneTime(started), Usage: &turn.Usage{}})
}

func (s *scene) failed(second int, code string) {
	s.stored(second, turn.Turn{Kind: turn.Report, Failure: &turn.Failure{Code: code, Witness: turn.Outcome}, Usage: &turn.Usage{}})
}

// archived gives the chain a turn from an input with another clock.
func (s *scene) archived(second int, t turn.Turn) {
	t.Time, t.Input, t.Account, t.Seat, t.RequestID = sceneTime(second), "archive", s.Account, s.Seat, s.RequestID
	require.NoError(s, s.chain.Handle(s.Context(), t.Record()))
}

func (s *scene) archivedRefusal(second, reset int) {
	s.archived(second, turn.Turn{Kind: turn.Report, Failure: &turn.Failure{Type: "usage_limit_reached", ResetsAt: new(sceneStart + int64(reset))}})
}

func TestTheStoresRules(t *testing.T) {
	for name, tc := range map[string]struct {
		play   func(*scene)
		blocks []string
		// state is that of codex, at the end of the play.
		state pool.State
	}{
		"a full window blocks until its reset": {
			func(s *scene) { s.poll(10, 100, 900); s.poll(70, 100, 900); s.wait(901) },
			[]string{"10 blocked quota 5h 900", "900 unblocked reset"}, pool.OK,
		},
		"a new reset ends it early": {
			func(s *scene) { s.poll(10, 100, 900); s.poll(70, 96, 18070) },
			[]string{"10 blocked quota 5h 900", "70 unblocked early"}, pool.OK,
		},
		"so does a fall by over 5 points, even in steps": {
			func(s *scene) { s.poll(10, 100, 900); s.poll(70, 95, 900); s.poll(130, 94, 900) },
			[]string{"10 blocked quota 5h 900", "130 unblocked early"}, pool.OK,
		},
		"the block moves to another window that is still full": {
			func(s *scene) {
				s.pollOf(10, "codex", turn.Reading{Primary: slot(300, 100, 900), Secondary: slot(10080, 100, 9000)}, turn.Credits{})
				s.pollOf(70, "codex", turn.Reading{Primary: slot(300, 100, 900), Secondary: slot(10080, 0, 604870)}, turn.Credits{})
				s.wait(901)
			},
			[]string{"10 blocked quota 7d 9000", "900 unblocked reset"}, pool.OK,
		},
		"after a later turn, only a refusal blocks that window again": {
			func(s *scene) {
				s.poll(10, 100, 900)
				s.served(9, 20)
				s.poll(30, 100, 900)
				s.served(25, 40)
				s.poll(90, 100, 900)
				s.failed(100, "usage_limit_reached")
				s.wait(120)
			},
			[]string{"10 blocked quota 5h 900", "40 unblocked early", "100 blocked quota 5h 900"}, pool.Blocked,
		},
		"a refusal at a steady 99% lasts": {
			func(s *scene) { s.poll(10, 99, 900); s.hold(20, 50); s.poll(70, 99, 900); s.stand(80, turn.Active) },
			[]string{"21 blocked quota 5h 900"}, pool.Blocked,
		},
		"a hold until a window's reset is a refusal": {
			func(s *scene) { s.poll(10, 60, 900); s.hold(20, 902) },
			[]string{"21 blocked quota 5h 900"}, pool.Blocked,
		},
		"any other only benches":          {func(s *scene) { s.poll(10, 60, 900); s.hold(20, 50); s.poll(40, 60, 900) }, nil, pool.Benched},
		"and only until its end":          {func(s *scene) { s.hold(20, 50); s.wait(60) }, nil, pool.OK},
		"a retry hint is a throttle's":    {func(s *scene) { s.poll(10, 96, 900); s.hold(20, 41) }, nil, pool.Benched},
		"as is a hold that is said to be": {func(s *scene) { s.poll(10, 96, 900); s.failed(20, "rate_limit_exceeded"); s.hold(20, 80) }, nil, pool.Benched},
		"a refusal that no window explains is doubtful": {
			func(s *scene) {
				s.poll(10, 60, 9000)
				s.failed(20, "usage_limit_reached")
				s.poll(70, 60, 9000)
				s.wait(700)
			},
			[]string{"20 blocked quota", "620 unblocked lapsed"}, pool.OK,
		},
		"until a hold does": {
			func(s *scene) {
				s.poll(10, 60, 9000)
				s.failed(20, "usage_limit_reached")
				s.poll(22, 60, 9000)
				s.hold(20, 9000)
				s.wait(700)
			},
			[]string{"20 blocked quota"}, pool.Blocked,
		},
		"a hold does not outlast an early reset": {
			func(s *scene) { s.poll(10, 100, 9000); s.hold(20, 9000); s.poll(70, 0, 18070) },
			[]string{"10 blocked quota 5h 9000", "70 unblocked early"}, pool.OK,
		},
		"a model's refusal benches the account": {
			func(s *scene) { s.poll(5, 10, 9000); s.pollSpark(10, 97, 5000); s.hold(20, 5000) },
			[]string{"21 blocked quota 5h 5000"}, pool.Benched,
		},
		"until its next reading, which is not the model's numbers misfiled": {
			func(s *scene) {
				s.poll(5, 10, 9000)
				s.pollSpark(10, 97, 5000)
				s.poll(20, 100, 5000)
				s.hold(20, 5000)
				s.poll(70, 10, 9000)
			},
			[]string{"20 blocked quota 5h 5000"}, pool.OK,
		},
		"a model's turn does not free the account": {
			func(s *scene) {
				week := slot(10080, 30, 400000)
				s.pollOf(5, spark, turn.Reading{Primary: slot(300, 0, 18005), Secondary: week}, turn.Credits{})
				s.poll(10, 100, 9000)
				s.pollOf(110, "codex", turn.Reading{Primary: slot(300, 1, 18110), Secondary: week}, turn.Credits{})
			},
			[]string{"10 blocked quota 5h 9000"}, pool.Blocked,
		},
		"a model's hold stands if a request finds no account all the same": {
			func(s *scene) {
				s.pollSpark(10, 97, 5000)
				s.hold(20, 5000)
				s.poll(70, 10, 9000)
				s.as("", "", "r").stored(300, turn.Turn{Kind: turn.Report, Failure: &turn.Failure{Class: turn.NoAccount, Witness: turn.Outcome}})
			},
			[]string{"21 blocked quota 5h 5000"}, pool.Benched,
		},
		"or goes to another": {
			func(s *scene) {
				s.pollSpark(10, 97, 5000)
				s.hold(20, 5000)
				s.poll(70, 10, 9000)
				s.as("", "", "r").stored(80, turn.Turn{Kind: turn.Completion, Started: sceneTime(75), Usage: &turn.Usage{}})
			},
			[]string{"21 blocked quota 5h 5000"}, pool.Benched,
		},
		"but not if that began before the reading": {
			func(s *scene) {
				s.pollSpark(10, 97, 5000)
				s.hold(20, 5000)
				s.poll(70, 10, 9000)
				s.as("", "", "r").stored(80, turn.Turn{Kind: turn.Completion, Started: sceneTime(60), Usage: &turn.Usage{}})
			},
			[]string{"21 blocked quota 5h 5000"}, pool.OK,
		},
		"credits carry a full window until they are spent": {
			func(s *scene) { s.pollCredits(10, 5); s.served(20, 30); s.pollCredits(70, 0); s.pollCredits(130, 9) },
			[]string{"70 blocked quota 5h 9000", "130 unblocked early"}, pool.OnCredits,
		},
		"after a refusal they must grow": {
			func(s *scene) {
				s.pollCredits(10, 5)
				s.hold(20, 9000)
				s.pollCredits(70, 5)
				s.pollCredits(130, 4)
				s.pollCredits(190, 5)
			},
			[]string{"21 blocked quota 5h 9000", "190 unblocked early"}, pool.OnCredits,
		},
		"a pause ends no block": {
			func(s *scene) { s.poll(10, 100, 900); s.stand(20, turn.Paused) },
			[]string{"10 blocked quota 5h 900"}, pool.Paused,
		},
		"a lockout ends with its status alone, and uncovers a full window": {
			func(s *scene) {
				s.poll(5, 100, 9000)
				s.stand(10, turn.LockedOut)
				s.served(100, 101)
				s.poll(200, 100, 9000)
				s.archivedRefusal(250, 9000)
				s.stand(300, turn.Active)
			},
			[]string{"5 blocked quota 5h 9000", "10 blocked auth", "300 unblocked early", "300 blocked quota 5h 9000"}, pool.Blocked,
		},
		"one that the status has forgotten ends with the next poll": {
			func(s *scene) { s.failed(10, "token_invalidated"); s.poll(500, 1, 9000) },
			[]string{"10 blocked auth", "500 unblocked early"}, pool.OK,
		},
		"a success overrules another input's refusal after 30 s": {
			func(s *scene) { s.archivedRefusal(10, 900); s.served(40, 41); s.served(41, 42) },
			[]string{"10 blocked quota 900", "42 unblocked early"}, pool.OK,
		},
		"or at once, if the store has dated the same failure": {
			func(s *scene) {
				s.as("a", "s", "r").archived(10, turn.Turn{Kind: turn.Report, Failure: &turn.Failure{Code: "token_invalidated"}})
				s.failed(11, "token_invalidated")
				s.poll(22, 1, 9000)
			},
			[]string{"10 blocked auth", "22 unblocked early"}, pool.OK,
		},
		"which holds for that failure alone, and from the store's date": {
			func(s *scene) {
				s.as("a", "s", "r").archivedRefusal(10, 900)
				s.failed(15, "usage_limit_reached")
				s.served(12, 16)
				s.as("a", "s", "next").archivedRefusal(17, 900)
				s.served(20, 21)
			},
			[]string{"10 blocked quota 900"}, pool.Blocked,
		},
		"not sooner, if it is read first": {
			func(s *scene) { s.served(40, 41); s.archivedRefusal(10, 900) },
			[]string{"10 blocked quota 900"}, pool.Blocked,
		},
		"but then too":                {func(s *scene) { s.served(41, 42); s.archivedRefusal(10, 900) }, nil, pool.OK},
		"and its own input's at once": {func(s *scene) { s.served(11, 12); s.failed(10, "usage_limit_reached"); s.wait(60) }, nil, pool.OK},
	} {
		t.Run(name, func(t *testing.T) {
			s := storeScene(t)
			tc.play(s)
			assert.Equal(t, tc.blocks, s.blocks())
			assert.Equal(t, tc.state, s.snapshot().Rows[0].State)
		})
	}
}

func TestAFailureCountsOnceOverAllInputs(t *testing.T) {
	const bridge = "http_bridge_event event=terminal_error account_id=a_0123abcd model=m detail=usage_limit_reached"
	archive := func(s *scene) { s.archivedRefusal(20, 900) }
	row := func(s *scene) { s.failed(20, "usage_limit_reached") }
	broken := func(s *scene) { s.failed(20, "stream_incomplete") }
	slow := func(s *scene) {
		s.stored(25, turn.Turn{Kind: turn.Report, Started: sceneTime(19), Failure: &turn.Failure{Code: "stream_incomplete", Witness: turn.Outcome}, Usage: &turn.Usage{}})
	}
	hold := func(s *scene) { s.hold(20, 900) }
	line := func(s *scene) { s.logged(20, sceneLogged+"rate_limit") }
	terminal := func(s *scene) { s.logged(20, bridge) }
	answer := func(s *scene) {
		s.logged(20, `proxy_error_response request_id=r status=429 code="usage_limit_reached" message="The usage limit has been reached"`)
	}
	for i, tc := range []struct {
		want      string
		witnesses []func(*scene)
	}{
		{"s r usage_limit_reached 900", []func(*scene){line, terminal, archive, row, hold}},
		{"s r usage_limit_reached 900", []func(*scene){archive, terminal, hold, broken}},
		{"s r 900 usage_limit_reached", []func(*scene){line, row, terminal, hold}},
		{"s r 900 stream_incomplete", []func(*scene){broken, hold}},
		{"s r 900", []func(*scene){line, hold, row}},
		{"s r usage_limit_reached 900", []func(*scene){archive, func(s *scene) { s.hold(24, 900) }}},
		{"s 900", []func(*scene){hold, slow}},
		{"s 900", []func(*scene){hold, row, line}},
		{"s r usage_limit_reached", []func(*scene){terminal, answer}},
	} {
		s := storeScene(t)
		s.as("a", "t", "").stand(0, turn.Active)
		s.as("a", "s", "r").poll(10, 60, 900)
		for _, tell := range tc.witnesses {
			tell(s)
		}
		s.wait(60)
		assert.Equal(t, []string{"20 refusal " + tc.want}, s.entries("refusal error", "seat", "request_id", "error.type", "resets_at", "error.code"), i)
		assert.Equal(t, 1, s.snapshot().Rows[0].Block.Refusals, i)
	}
}

func TestARepeatedFailureKeepsItsUsage(t *testing.T) {
	s := storeScene(t).as("a", "s", "r")
	s.archivedRefusal(20, 900)
	s.failed(20, "usage_limit_reached")
	s.failed(30, "usage_limit_reached")
	s.wait(60)
	var failed []turn.Class
	for _, r := range s.tracked {
		if t := turn.Of(r); t != nil && t.Usage != nil {
			failed = append(failed, t.Usage.Failed)
		}
	}
	assert.Equal(t, []turn.Class{turn.Quota, turn.Quota}, failed)
	assert.Len(t, s.entries("refusal"), 2, "the second row is another attempt")
}

func TestALogLineKeepsAChangeInTheStoreBackForASecondAtMost(t *testing.T) {
	s := storeScene(t)
	s.logged(59, sceneLogged+"retryable_transient")
	s.stand(61, turn.Paused)
	assert.Equal(t, []string{"a/s codex paused"}, s.rows())
}

func TestThePoolIsTheMembers(t *testing.T) {
	s := sceneOf(t, stages.Account{ID: "configured"})
	s.refusal(1)
	s.as("gone", "s", "").refusal(2)
	s.as("a", "s", "").stand(0, turn.Active)
	s.as("a", "t", "").stand(0, turn.Active)
	s.as("idle", "s", "").stand(0, turn.Paused)
	s.census()
	s.as("a", "old", "").refusal(3)
	s.logged(4, "Marking account unavailable due to client error account_id=a_0123abcd__copy2 account_status=deactivated")
	s.logged(5, "Marking account unavailable due to client error account_id=idle_ffffffff account_status=deactivated")
	s.wait(60)
	assert.Equal(t, []string{"a/s codex blocked", "a/t codex blocked", "idle/s codex paused"}, s.rows())
	assert.Equal(t, 4, s.snapshot().Strangers)

	s.as("a", "s", "").stand(70, turn.Removed)
	s.as("gone", "s", "").refusal(71)
	s.stand(72, turn.Active)
	assert.Equal(t, []string{
		"1 blocked a s blocked", "2 blocked gone s blocked", "2 unblocked gone s removed removed", "4 blocked a t blocked",
		"70 unblocked a s removed removed", "72 blocked gone s blocked",
	}, s.entries("blocked unblocked", "account_id", "seat", "state", "block.end"))
	assert.NotContains(t, s.out.String(), "0123abcd")

	s.quiet()
	s.wait(40 * sceneDay)
	assert.Equal(t, []string{"a/t codex ok", "gone/s codex ok", "idle/s codex paused"}, s.rows(), "members are never forgotten")
	stages.ForgetCensus(&s.state)
	assert.Equal(t, []string{"a/t codex ok", "configured/ codex ok", "gone/s codex ok", "idle/s codex ok"}, s.rows())
}

func TestAPausedAccountIsNeverNext(t *testing.T) {
	s := storeScene(t)
	s.pollSpark(1, 1, 900)
	s.poll(2, 100, 900)
	s.stand(3, turn.Paused)
	assert.False(t, s.snapshot().Next(spark).Available())
	s.as("b", "s", "").stand(4, turn.LockedOut)
	assert.Equal(t, "b", s.snapshot().Next("m").Account)
	assert.Zero(t, s.snapshot().Totals.NextResetAt)
}

func TestNamesAndShortIDs(t *testing.T) {
	const one, two, three = "aaaa1111-0000-4000-8000-000000000001", "aaaa2222-0000-4000-8000-000000000002", "bbbb3333-0000-4000-8000-000000000003"
	s := sceneOf(t, stages.Account{ID: "aaaa1111", Name: "short"}, stages.Account{ID: "aaaa", Ignore: true}, stages.Account{ID: "cccc4444-00"}, stages.Account{ID: three})
	for _, id := range []string{one, two} {
		s.as(id, "s", "").stored(0, turn.Turn{Kind: turn.Membership, Alias: "alias", Member: &turn.Member{Standing: turn.Active}})
	}
	var names []string
	for _, r := range s.snapshot().Rows {
		names = append(names, r.Account[:8]+" "+r.Name)
	}
	assert.Equal(t, []string{"aaaa1111 short", "aaaa2222 alias", "bbbb3333 "}, names)
	assert.Equal(t, []pool.Misfit{{ID: "aaaa", Fits: []string{one, two}}, {ID: "cccc4444-00"}}, s.snapshot().Misfits)
}

func TestShiftsFollowThePoolWithoutHeartbeats(t *testing.T) {
	s := storeScene(t)
	s.quiet()
	s.hold(10, 50)
	s.reading(100, sceneFull)
	s.stand(20000, turn.Removed)
	var shifts []string
	for _, r := range s.tracked {
		if shift := pool.ShiftOf(r); shift != nil {
			shifts = append(shifts, fmt.Sprint(shift.Time.Unix()-sceneStart, " ", shift.Row.State))
		}
	}
	assert.Equal(t, []string{"0 ok", "11 benched", "50 ok", "100 full", "9000 ok", "20000 "}, shifts)
}

func TestTheAnswerDoesNotDependOnRepeatedPolls(t *testing.T) {
	const end = 3600
	states := map[pool.State]bool{}
	for seed := range uint64(150) {
		var answers [2]string
		for sparse := range answers {
			s, rng := storeScene(t), rand.New(rand.NewPCG(seed, 0))
			s.quiet()
			used, reset, before := 90.0, 9000, ""
			for at := 60; at <= end; at += 60 {
				switch rng.IntN(16) {
				case 0, 1:
					used = min(used+5, 100)
				case 2:
					used, reset = 90, at+9000
				case 3:
					s.served(at-20, at-10)
				case 4:
					s.failed(at-20, "usage_limit_reached")
				case 5:
					s.hold(at-20, []int{at + 10, reset}[rng.IntN(2)])
				case 6:
					s.stand(at-20, []turn.Standing{turn.Active, turn.LockedOut}[rng.IntN(2)])
				}
				if reading := fmt.Sprint(used, reset); sparse == 0 || reading != before || at == end {
					s.poll(at, used, reset)
					before = reading
				}
			}
			r := s.snapshot().Rows[0]
			answers[sparse], states[r.State] = fmt.Sprint(r.State, r.ReturnsAt, r.Block, r.Past), true
		}
		require.Equal(t, answers[0], answers[1], "seed %d", seed)
	}
	assert.GreaterOrEqual(t, len(states), 3)
}

// anything gives the scene one random record of any input.
func (s *scene) anything(rng *rand.Rand, at int) {
	s.as([]string{"a", "a", "b"}[rng.IntN(3)], []string{"s", "s", "t"}[rng.IntN(3)], fmt.Sprint(rng.IntN(3)))
	used, reset := []float64{0, 60, 99, 100}[rng.IntN(4)], (at/300+1+rng.IntN(2))*300
	[]func(){
		func() { s.poll(at, used, reset) },
		func() { s.pollSpark(at, used, reset) },
		func() { s.pollCredits(at, float64(rng.IntN(3))) },
		func() { s.served(at-rng.IntN(9), at) },
		func() {
			s.failed(at, []string{"usage_limit_reached", "stream_incomplete", "token_expired", "invalid_grant"}[rng.IntN(4)])
		},
		func() { s.hold(at-1, []int{at + 30, reset}[rng.IntN(2)]) },
		func() {
			s.stand(at, []turn.Standing{turn.Active, turn.Paused, turn.LockedOut, turn.Removed}[rng.IntN(4)])
		},
		func() { s.archivedRefusal(at, reset) },
		func() { s.logged(at, []string{sceneLogged + "rate_limit", sceneSelected}[rng.IntN(2)]) },
	}[rng.IntN(9)]()
}

func TestRestartsChangeNothingAndEveryAnswerAgrees(t *testing.T) {
	for seed := range uint64(12) {
		steady, restarted := storeScene(t), storeScene(t)
		for _, s := range []*scene{steady, restarted} {
			rng, at := rand.New(rand.NewPCG(seed, 0)), 10
			for range 80 {
				at += []int{0, 1, 3, 40}[rng.IntN(4)]
				if s.anything(rng, at); s == restarted {
					s.restart()
				}
			}
			s.wait(at + 20)
		}
		require.Equal(t, steady.out.String(), restarted.out.String(), "seed %d", seed)

		states, blocks := map[string]pool.State{}, map[string]int64{}
		for _, r := range restarted.tracked {
			if shift := pool.ShiftOf(r); shift != nil && shift.Gone {
				delete(states, shift.Row.Account+shift.Row.Seat)
			} else if shift != nil {
				states[shift.Row.Account+shift.Row.Seat] = shift.Row.State
			}
			if c := pool.ChangeOf(r); c != nil && c.Ending == nil {
				blocks[c.Row.Account+c.Row.Seat+c.Row.Family] = c.Row.Block.Since
			} else if c != nil {
				require.Equal(t, c.Ending.Since, blocks[c.Row.Account+c.Row.Seat+c.Row.Family], "seed %d", seed)
				delete(blocks, c.Row.Account+c.Row.Seat+c.Row.Family)
			}
		}
		wantStates, wantBlocks := map[string]pool.State{}, map[string]int64{}
		for _, r := range restarted.snapshot().Rows {
			if r.Family == turn.Codex {
				wantStates[r.Account+r.Seat] = r.State
			}
			if r.Block != nil {
				wantBlocks[r.Account+r.Seat+r.Family] = r.Block.Since
			}
		}
		require.Equal(t, wantStates, states, "seed %d", seed)
		require.Equal(t, wantBlocks, blocks, "seed %d", seed)
	}
}

func TestATurnPrintsWithoutItsHandle(t *testing.T) {
	var out bytes.Buffer
	r := (&turn.Turn{Kind: turn.Selection, Account: "a", Handle: "a_CANARY"}).Record()
	for _, sink := range []slog.Handler{slog.NewJSONHandler(&out, nil), slog.NewTextHandler(&out, nil), pipeline.JSON(&out)} {
		out.Reset()
		require.NoError(t, sink.Handle(t.Context(), r))
		assert.Contains(t, out.String(), "selection")
		assert.NotContains(t, out.String(), "CANARY")
	}
}

func BenchmarkCompletions(b *testing.B) {
	var opts stages.Options
	chain := pipeline.Chain(slog.DiscardHandler, stages.Reduce(opts), stages.Classify(), stages.Dedupe(opts), stages.Track(opts))
	var ids [20]string
	at := sceneTime(0)
	for i := range ids {
		ids[i] = fmt.Sprintf("%08x-0000-4000-8000-000000000001", i*200_000_000)
		for _, t := range []*turn.Turn{
			{Kind: turn.Membership, Member: &turn.Member{Standing: turn.Active}},
			{Kind: turn.Report, Readings: []turn.Reading{{Polled: true, Primary: slot(300, 5, 9000), Secondary: slot(10080, 5, 90000)}}},
		} {
			t.Time, t.Account, t.Seat = at, ids[i], "s"
			require.NoError(b, chain.Handle(b.Context(), t.Record()))
		}
	}
	t := &turn.Turn{Kind: turn.Completion, Seat: "s", Input: "store", Model: "gpt-5.5", RequestID: "r", Usage: &turn.Usage{}}
	for i := 0; b.Loop(); i++ {
		t.Account, t.Started, t.Time = ids[i%len(ids)], at, at.Add(time.Millisecond)
		at = t.Time
		_ = chain.Handle(b.Context(), t.Record())
	}
}
