package check_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/quotalog/quotalog/internal/testkit/synth"
)

// The lengths of windows, in minutes.
const fiveHours, day, week, month = 300, 1440, 10080, 43200

// scene is a small archive. Its times are in minutes from its end.
type scene struct {
	end   time.Time
	lines []line
}

type line struct {
	minute float64
	text   []byte
}

type seat struct{ account, seat string }

func (s *scene) at(minute float64) time.Time {
	return s.end.Add(time.Duration(minute * float64(time.Minute)))
}

func (s *scene) window(minutes int, used, resets float64) synth.Window {
	return synth.Window{Used: used, Minutes: minutes, ResetAt: s.at(resets)}
}

// turn adds a request, and a second later its answer.
func (s *scene) turn(minute float64, who seat, answer func(synth.Turn, time.Time) []byte) {
	turn, at := synth.Turn{Account: who.account, Seat: who.seat, RequestID: fmt.Sprint("ws_", len(s.lines))}, s.at(minute)
	s.lines = append(s.lines, line{minute, append(turn.Request(at.Add(-time.Second), "gpt-5.5", ""), answer(turn, at)...)})
}

func (s *scene) event(minute float64, who seat, format string, args ...any) {
	s.turn(minute, who, func(t synth.Turn, at time.Time) []byte { return t.Event(at, fmt.Sprintf(format, args...)) })
}

func (s *scene) reading(minute float64, who seat, primary, secondary synth.Window) {
	s.turn(minute, who, func(t synth.Turn, at time.Time) []byte { return t.Reading(at, primary, secondary) })
}

func (s *scene) healthy(minute float64, accounts ...string) {
	for _, account := range accounts {
		s.reading(minute, seat{account: account}, s.window(fiveHours, 10, 200), s.window(week, 20, 5000))
	}
}

func (s *scene) refusal(minute float64, who seat, minutes int, resets float64) {
	s.turn(minute, who, func(t synth.Turn, at time.Time) []byte { return t.Refusal(at, s.window(minutes, 100, resets)) })
}

func (s *scene) revocation(minute float64, who seat) {
	s.event(minute, who, `{"type":"error","status_code":401,"error":{"type":"invalid_request_error","code":"token_invalidated"}}`)
}

func (s *scene) drift(minute float64, who seat) {
	s.event(minute, who, `{"type":"error","status_code":400,"error":{"type":"invalid_request_error","code":"never_seen_before"}}`)
}

// modelBlock gives an account that has credits and a reached limit, and is blocked on one model.
func (s *scene) modelBlock(minute float64, who seat) {
	const reached = `{"allowed":false,"limit_reached":true,"primary":{"used_percent":100,"window_minutes":300,"reset_at":%[1]d},"secondary":null}`
	s.event(minute, who, `{"type":"codex.rate_limits","plan_type":"pro","rate_limits":`+reached+
		`,"additional_rate_limits":{"GPT-5.3-Codex-Spark":`+reached+`},"credits":{"has_credits":true,"unlimited":false,"balance":"42.5"}}`,
		s.at(90).Unix())
}

// burn fills two windows at 2% a minute, up to 80%.
func (s *scene) burn(who seat, short, long int) {
	for minute := -30.0; minute < 0; minute++ {
		used := 82 + 2*minute
		s.reading(minute, who, s.window(short, used, 250), s.window(long, used, 5000))
	}
}

// write gives the path of the archive, in which log time runs up to a minute.
func (s *scene) write(t *testing.T, upTo float64) string {
	t.Helper()
	slices.SortStableFunc(s.lines, func(a, b line) int { return s.at(a.minute).Compare(s.at(b.minute)) })
	var text bytes.Buffer
	for _, l := range s.lines {
		text.Write(l.text)
	}
	text.Write(synth.Turn{}.Delta(s.at(upTo), ""))
	return write(t, text.Bytes(), t.TempDir(), "scene.jsonl")
}

// The second of these is listed long before it is seen, and with it its seat.
const aliases = `accounts: [{id: weekly, name: "Ann's (main)"}, {id: ` + latecomer + `, name: late}]`

const latecomer = "1a7ec03e-0000-4000-8000-000000000001"

// everything has each thing that a panel shows, and each trap for a query.
func everything(end time.Time) *scene {
	s, none := &scene{end: end}, synth.Window{}
	// One seat of a workspace is blocked, and its other seat is heard from later.
	s.refusal(-20.5, seat{"team", "seat0001"}, fiveHours, 60)
	s.refusal(-19.5, seat{"team", "seat0001"}, fiveHours, 60)
	s.reading(-0.5, seat{"team", "seat0002"}, s.window(fiveHours, 12, 200), s.window(week, 34, 5000))
	s.refusal(-10.5, seat{account: "weekly"}, week, 3000)
	// These three change within the five minutes that a query looks back.
	s.refusal(-15.5, seat{account: "revoked"}, day, 600)
	s.revocation(-1.5, seat{account: "revoked"})
	s.refusal(-8.5, seat{account: "back"}, month, -1.5)
	s.healthy(-25, "upgraded")
	s.reading(-2.5, seat{account: "upgraded"}, s.window(week, 5, 5000), none)

	s.reading(-12, seat{account: "full"}, s.window(fiveHours, 100, 45), none)
	s.modelBlock(-6.5, seat{"credits", "seat0003"})
	s.reading(-6.5, seat{latecomer, "seat0006"}, s.window(week, 1, 5000), none)
	s.burn(seat{"burner", "seat0004"}, fiveHours, week)
	s.burn(seat{"monthly", "seat0005"}, day, month)
	s.turn(-7, seat{account: "upgraded"}, synth.Turn.Overload)
	s.drift(-5, seat{account: "upgraded"})
	for _, minutes := range [][2]int{{fiveHours, week}, {day, month}} {
		const window = `{"used_percent":7,"window_minutes":%d,"reset_after_seconds":9000}`
		s.event(-30.5, seat{account: fmt.Sprint("review", minutes[0])},
			`{"type":"codex.rate_limits","rate_limits":{"allowed":true},"code_review_rate_limits":{"primary":`+window+`,"secondary":`+window+`}}`, minutes[0], minutes[1])
	}
	return s
}
