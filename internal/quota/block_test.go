package quota_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	sceneDay      = 86400
	sceneAllowed  = `"allowed":true,"primary":{"used_percent":1,"window_minutes":300,"reset_at":T+30000}`
	sceneFull     = `"primary":{"used_percent":100,"window_minutes":300,"reset_at":T+9000}`
	sceneCredits  = `"credits":{"has_credits":true,"unlimited":false,"balance":"5"}`
	sceneSelected = "Selected account_id=a_0123abcd strategy=capacity_weighted sticky=False model=m"
	sceneLogged   = "Failover decision request_id=r transport=websocket account_id=a_0123abcd attempt=1 failure_class="
)

func (s *scene) unauthorized(seconds ...int) {
	for _, second := range seconds {
		s.as("a", "s", fmt.Sprint(second)).event(second, `{"type":"error","status":401,"error":{"code":"token_expired"}}`)
	}
}

func TestBlocks(t *testing.T) {
	for name, tc := range map[string]struct {
		play func(*scene)
		want []string
	}{
		"ends on time with no traffic": {
			func(s *scene) { s.refusal(0, `"resets_at":T+500`); s.wait(5000) },
			[]string{"0 blocked quota 500", "500 unblocked reset"},
		},
		"a wobbling reset is the same end": {
			func(s *scene) { s.refusal(0, `"resets_at":T+500`); s.refusal(9, `"resets_at":T+560`); s.wait(5000) },
			[]string{"0 blocked quota 500", "500 unblocked reset"},
		},
		"a later reset moves the end": {
			func(s *scene) { s.refusal(0, `"resets_at":T+500`); s.refusal(9, `"resets_at":T+561`); s.wait(5000) },
			[]string{"0 blocked quota 500", "561 unblocked reset"},
		},
		"a past reset gives way to the seconds": {
			func(s *scene) { s.refusal(10, `"resets_at":T+5`, `"resets_in_seconds":90`) },
			[]string{"10 blocked quota 100"},
		},
		"resets that are all past start nothing": {func(s *scene) { s.refusal(10, `"resets_at":T+5`) }, nil},
		"the full window that resets last binds": {
			func(s *scene) {
				s.reading(0, sceneFull+`,"secondary":{"used_percent":100,"window_minutes":10080,"reset_at":T+70000}`)
				s.refusal(1)
			},
			[]string{"1 blocked quota 7d 70000"},
		},
		"the error names the window": {
			func(s *scene) {
				s.reading(0, sceneFull)
				s.refusal(1, `"resets_at":T+9000`, `"limit_window_minutes":15`)
			},
			[]string{"1 blocked quota 15m 9000"},
		},
		"an unknown end lapses after 30 days": {
			func(s *scene) { s.refusal(0); s.refusal(sceneDay); s.wait(32 * sceneDay) },
			[]string{"0 blocked quota", "2678400 unblocked lapsed"},
		},
		"a reading that denies blocks": {
			func(s *scene) { s.reading(0, `"limit_reached":true,`+sceneFull) },
			[]string{"0 blocked quota 5h 9000"},
		},
		"allowed outranks limit_reached": {func(s *scene) { s.reading(0, `"allowed":true,"limit_reached":true`) }, nil},
		"credits prevent the block":      {func(s *scene) { s.reading(0, `"allowed":false,`+sceneFull, sceneCredits) }, nil},
		"a spent balance does not": {
			func(s *scene) { s.reading(0, `"allowed":false`, `"credits":{"has_credits":true,"balance":"0"}`) },
			[]string{"0 blocked quota"},
		},
		"new credits end it": {
			func(s *scene) { s.refusal(0); s.reading(31, `"allowed":false`, sceneCredits) },
			[]string{"0 blocked quota", "31 unblocked early"},
		},
		"a reading with no request counts after 30 s": {
			func(s *scene) { s.refusal(0); s.reading(30, sceneAllowed); s.reading(31, sceneAllowed) },
			[]string{"0 blocked quota", "31 unblocked early"},
		},
		"a turn in flight does not unblock": {
			func(s *scene) {
				s.as("a", "s", "old").request(0, "m")
				s.as("a", "s", "other").refusal(1)
				s.as("a", "s", "old").reading(99, sceneAllowed)
				s.line(s.Completion(sceneTime(100)))
			},
			[]string{"1 blocked quota"},
		},
		"nor does its denial shorten the block": {
			func(s *scene) {
				s.as("a", "s", "old").request(0, "m")
				s.as("a", "s", "other").refusal(1, `"resets_at":T+20000`)
				s.as("a", "s", "old").reading(2, `"allowed":false,`+sceneFull)
				s.wait(20000)
			},
			[]string{"1 blocked quota 20000", "20000 unblocked reset"},
		},
		"a completion unblocks, but not a prewarm's nor another family's": {
			func(s *scene) {
				s.refusal(0)
				s.line(s.as("a", "s", "1").Send(sceneTime(1), `{"type":"response.create","model":"m","generate":false}`))
				s.line(s.Completion(sceneTime(2)))
				s.as("a", "s", "2").request(3, "gpt-reserve")
				s.line(s.Completion(sceneTime(4)))
				s.as("a", "s", "3").request(5, "m")
				s.line(s.Completion(sceneTime(6)))
			},
			[]string{"0 blocked quota", "6 unblocked early"},
		},
		"a lockout replaces the reason, and a reading never does": {
			func(s *scene) {
				s.refusal(0, `"resets_at":T+500`)
				s.event(1, `{"type":"error","status":402}`)
				s.reading(2, `"allowed":false,`+sceneFull)
				s.wait(20000)
			},
			[]string{"0 blocked quota 500", "1 blocked auth"},
		},
		"other 401s and throttles block nothing": {
			func(s *scene) {
				s.event(0, `{"type":"error","status":401,"error":{"code":"token_expired"}}`)
				s.event(1, `{"type":"error","status":429,"error":{"code":"rate_limit_exceeded"}}`)
			},
			nil,
		},
		"credits that did not prevent a refusal end it only once they grow": {
			func(s *scene) {
				s.reading(0, `"allowed":false,`+sceneFull, sceneCredits)
				s.refusal(1)
				s.reading(100, `"allowed":false,`+sceneFull, sceneCredits)
				s.reading(200, `"allowed":false,`+sceneFull, `"credits":{"has_credits":true,"balance":"6"}`)
			},
			[]string{"1 blocked quota 5h 9000", "200 unblocked early"},
		},
		"a code that codex-lb treats as final is a lockout": {
			func(s *scene) { s.event(0, `{"type":"error","status":401,"error":{"code":"app_session_terminated"}}`) },
			[]string{"0 blocked auth"},
		},
		"so are three 401s in a row over five minutes": {
			func(s *scene) { s.unauthorized(0, 1, 299, 300, 400) },
			[]string{"300 blocked auth"},
		},
		"but not two, nor with a success between": {
			func(s *scene) { s.unauthorized(0, 400); s.reading(500, sceneAllowed); s.unauthorized(600, 1000) },
			nil,
		},
		"nor logged ones that lie hours apart": {
			func(s *scene) {
				for hour := range 3 {
					s.logged(hour*7200, "Recorded transient account error account_id=a request_id=r code=token_expired")
				}
				s.wait(sceneDay)
			},
			nil,
		},
		"a selection ends a logged lockout": {
			func(s *scene) {
				s.logged(0, "Marking account unavailable due to client error account_id=a_0123abcd account_status=deactivated")
				s.logged(90, sceneSelected)
			},
			[]string{"0 blocked auth", "90 unblocked early"},
		},
		"and no other": {
			func(s *scene) { s.unauthorized(0, 1, 300); s.logged(390, sceneSelected) },
			[]string{"300 blocked auth"},
		},
		"a late refusal does not undo a later success": {
			func(s *scene) { s.reading(100, sceneAllowed); s.refusal(60, `"resets_at":T+500`) },
			nil,
		},
		"a logged rate limit lapses after 10 minutes": {
			func(s *scene) { s.logged(0, sceneLogged+"rate_limit"); s.wait(5000) },
			[]string{"0 blocked quota", "600 unblocked lapsed"},
		},
		"unless a full window gives its end": {
			func(s *scene) { s.reading(0, sceneFull); s.logged(1, sceneLogged+"rate_limit"); s.wait(9000) },
			[]string{"1 blocked quota 5h 9000", "9000 unblocked reset"},
		},
		"a logged quota does not lapse so soon": {
			func(s *scene) { s.logged(0, sceneLogged+"quota"); s.wait(5000) },
			[]string{"0 blocked quota"},
		},
		"a logged rate limit leaves a block for credits alone": {
			func(s *scene) {
				s.event(0, `{"type":"error","error":{"code":"insufficient_quota"}}`)
				s.logged(100, sceneLogged+"rate_limit")
				s.wait(5000)
			},
			[]string{"0 blocked credits"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sceneOf(t)
			s.quiet()
			tc.play(s)
			assert.Equal(t, tc.want, s.blocks())
		})
	}
}

func TestAResetTakesItsWindowButLeavesAnotherThatIsFull(t *testing.T) {
	s := sceneOf(t)
	s.reading(0, sceneFull+`,"secondary":{"used_percent":100,"window_minutes":10080,"reset_at":T+70000}`)
	s.refusal(1, `"resets_at":T+8990`)
	assert.Equal(t, int64(sceneStart+70000), s.snapshot().Totals.NextResetAt)
	s.wait(8990)
	assert.Equal(t, []string{"a/s codex full 7d=100"}, s.rows())
}

func TestHeartbeatsReflectEveryRecordUpToTheirMinute(t *testing.T) {
	s := sceneOf(t)
	s.reading(1, sceneAllowed)
	s.refusal(60, `"resets_at":T+180`)
	s.wait(181)
	assert.Equal(t, []string{"60 state 1", "60 pool 0 180", "120 state 1", "120 pool 0 180", "180 unblocked 0", "180 state 0", "180 pool 1"},
		s.entries("state pool unblocked", "blocked", "pool.available", "pool.next_reset_at"))
}

func TestAHeartbeatWaitsForALogLineOfItsMinute(t *testing.T) {
	s := sceneOf(t)
	s.reading(1, sceneAllowed)
	s.logged(58, sceneLogged+"quota")
	s.as("b", "s", "").reading(61, sceneAllowed)
	s.wait(64)
	assert.Equal(t, []string{"1 quota a", "58 blocked a 1", "60 state a 1", "61 quota b"}, s.entries("quota blocked state", "account_id", "blocked"))
}

func TestOnlyALaterTurnShowsThatAFullAccountWorks(t *testing.T) {
	s := sceneOf(t)
	s.as("a", "s", "1").request(0, "m")
	s.reading(1, sceneFull)
	s.line(s.Completion(sceneTime(2)))
	assert.Equal(t, []string{"a/s codex full 5h=100"}, s.rows())
	s.as("a", "s", "2").request(3, "gpt-reserve")
	s.line(s.Completion(sceneTime(4)))
	assert.Equal(t, []string{"a/s codex full 5h=100"}, s.rows())
	s.as("a", "s", "3").request(5, "m")
	s.line(s.Completion(sceneTime(6)))
	assert.Equal(t, []string{"a/s codex ok"}, s.rows())
}
