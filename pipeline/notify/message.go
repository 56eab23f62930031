package notify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

const (
	// maxLines bounds the accounts that get a line each, and maxFree those that are named as free.
	maxLines, maxFree = 6, 3
	// maxBytes bounds the escaped text. Discord, the strictest service, takes 2,000 characters.
	maxBytes = 2000
)

// The kinds of message.
const (
	aboutPool     = "pool"
	aboutAccounts = "accounts"
	aboutNothing  = "test"
)

// message is what is to be said, before a service spells it.
type message struct {
	picture
	news
	kind string
	// now is in the zone in which times are given.
	now time.Time
	// accounts are those that the message is about, the most pressing first.
	accounts []account
	free     []string
}

type account struct {
	pool.Row
	label   string
	changed bool
}

func testMessage(now time.Time) *message { return &message{kind: aboutNothing, now: now} }

func newMessage(p picture, n news, now time.Time) *message {
	m := &message{picture: p, news: n, kind: aboutAccounts, now: now}
	if n.was != "" {
		m.kind = aboutPool
	}
	labels := labelsOf(p.Rows)
	for _, r := range p.Rows {
		a := account{r, labels[seatOf(&r)], n.rows[keyOf(&r)]}
		if r.Family == turn.Codex && r.Available() {
			m.free = append(m.free, a.label)
		}
		if a.changed || m.kind == aboutPool && r.Family == turn.Codex && !r.Available() {
			m.accounts = append(m.accounts, a)
		}
	}
	slices.SortStableFunc(m.accounts, func(a, b account) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()),
			cmp.Compare(cmp.Or(a.ReturnsAt, math.MaxInt64), cmp.Or(b.ReturnsAt, math.MaxInt64)), strings.Compare(a.label, b.label))
	})
	return m
}

func seatOf(r *pool.Row) [2]string { return [2]string{r.Account, r.Seat} }

// labelsOf names each seat as the status screen does.
func labelsOf(rows []pool.Row) map[[2]string]string {
	labels := map[[2]string]string{}
	var seats []pool.Row
	for _, r := range rows {
		if _, seen := labels[seatOf(&r)]; !seen {
			labels[seatOf(&r)], seats = "", append(seats, r)
		}
	}
	for i, label := range screen.Labels(seats) {
		labels[seatOf(&seats[i])] = label
	}
	return labels
}

// rank puts first what someone must act on, and then the other news.
func (a *account) rank() int {
	switch {
	case a.changed && a.why() == pool.ReasonAuth:
		return 0
	case a.changed:
		return 1
	default:
		return 2
	}
}

// why is a block's reason, or else the state.
func (a *account) why() string {
	if a.Block != nil {
		return a.Block.Reason
	}
	return string(a.State)
}

// urgent reports whether work has stopped, or someone has to act.
func (m *message) urgent() bool {
	return m.kind == aboutPool && m.Totals.State == pool.Empty || len(m.accounts) > 0 && m.accounts[0].rank() == 0
}

// text spells the message. Every name in it has been through escape, and the rest holds no markup.
func (m *message) text(escape func(name string) string) string {
	if m.kind == aboutNothing {
		return fmt.Sprintf("This is a test from quotalog, sent at %s. Messages about the Codex pool will arrive here.", m.clock(m.now))
	}
	for shown := min(len(m.accounts), maxLines); ; shown-- {
		if text := strings.Join(m.lines(escape, shown), "\n"); len(text) <= maxBytes || shown == 0 {
			return text
		}
	}
}

func (m *message) lines(escape func(string) string, shown int) (lines []string) {
	if m.kind == aboutPool {
		lines = append(lines, m.headline(escape))
	}
	for _, a := range m.accounts[:shown] {
		lines = append(lines, m.sentence(&a, escape))
	}
	if rest := m.accounts[shown:]; len(rest) > 0 {
		lines = append(lines, summary(rest))
	}
	if m.kind == aboutAccounts && m.Totals.Accounts > 0 {
		lines = append(lines, "Codex pool: "+m.count()+".")
	}
	if m.kind == aboutPool && !m.Listed {
		lines = append(lines, "Only the accounts that the logs show are counted.")
	}
	if m.partial {
		lines = append(lines, "Some of codex-lb's records cannot be read, so this may be wrong.")
	}
	return lines
}

var healthWords = map[pool.Health]string{pool.Healthy: "back", pool.Low: "low", pool.RunningDry: "running dry", pool.Empty: "empty"}

func (m *message) headline(escape func(string) string) string {
	totals := &m.Totals
	state := healthWords[totals.State]
	switch {
	case m.was == totals.State:
		state = "still " + state
	case m.was == pool.Empty && totals.State != pool.Healthy:
		state = "back, but " + state
	case m.was != pool.Empty && totals.State == pool.Healthy:
		state = "back to normal"
	}
	line := fmt.Sprintf("The Codex pool is %s: %s", state, m.count())
	if n := len(m.free); n == totals.Available && n > 0 && n <= maxFree {
		names := make([]string, n)
		for i, label := range m.free {
			names[i] = escape(label)
		}
		line += " (" + strings.Join(names, ", ") + ")"
	}
	line += "."
	if totals.State == pool.RunningDry && totals.ExhaustsAt != 0 {
		line += " It is forecast to be empty by " + m.moment(totals.ExhaustsAt) + "."
	}
	if totals.State != pool.Empty {
		return line
	}
	if totals.NextResetAt == 0 {
		return line + " No return is known."
	}
	next := slices.IndexFunc(m.accounts, func(a account) bool { return a.Family == turn.Codex && a.ReturnsAt == totals.NextResetAt })
	if next < 0 {
		return line + " Next back: " + m.moment(totals.NextResetAt) + "."
	}
	return line + " Next back: " + escape(m.accounts[next].label) + ", " + m.moment(totals.NextResetAt) + "."
}

func (m *message) count() string {
	return fmt.Sprintf("%d of %s free", m.Totals.Available, screen.Count(m.Totals.Accounts, "account"))
}

// wording says why an account is out: of one, and in a count of several.
type wording struct{ one, several string }

func (a *account) wording() wording {
	switch a.why() {
	case pool.ReasonAuth:
		return wording{"needs a login", "in need of a login"}
	case pool.ReasonCredits:
		return wording{"is out of credits", "out of credits"}
	case pool.ReasonQuota, string(pool.Full):
		return wording{"is out of quota", "out of quota"}
	case string(pool.Paused):
		return wording{"is paused", "paused"}
	case string(pool.Benched):
		return wording{"is held back by codex-lb", "held back by codex-lb"}
	case string(pool.OK), string(pool.OnCredits):
		return wording{"is back", "back"}
	default:
		return wording{"is blocked", "blocked"}
	}
}

func (m *message) sentence(a *account, escape func(string) string) string {
	words := a.wording().one
	if a.why() == pool.ReasonQuota && a.Block.Window != "" {
		words = "has used up its " + escape(a.Block.Window) + " quota"
	}
	if a.Family != turn.Codex {
		words += " for " + escape(a.Family)
	}
	switch {
	case a.ReturnsAt != 0:
		words += ", until " + m.moment(a.ReturnsAt)
	case !a.Available() && a.State != pool.Paused && a.why() != pool.ReasonAuth:
		words += ", with no known end"
	}
	return escape(a.label) + " " + words + "."
}

// summary counts the accounts that have no line of their own.
func summary(rest []account) string {
	var kinds []string
	counts := map[string]int{}
	for _, a := range rest {
		kind := a.wording().several
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprint(counts[kind], " ", kind)
	}
	return fmt.Sprintf("And %d more: %s.", len(rest), strings.Join(kinds, ", "))
}

// moment spells a time to come, as in "14:05 CET (in 2h05m)".
func (m *message) moment(unix int64) string {
	left := time.Unix(unix, 0).Sub(m.now)
	if left > time.Minute {
		left = left.Round(time.Minute)
	}
	return fmt.Sprintf("%s (in %s)", m.clock(time.Unix(unix, 0)), screen.Span(int64(left.Seconds())))
}

// clock gives the date too, unless it is today's.
func (m *message) clock(t time.Time) string {
	if t = t.In(m.now.Location()); t.Format(time.DateOnly) == m.now.Format(time.DateOnly) {
		return t.Format("15:04 MST")
	}
	return t.Format("Mon 2 Jan 15:04 MST")
}
