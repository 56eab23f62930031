package screen

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/stages/pool"
)

// Status gives the table of accounts, the pool and, if history is not 0, when
// each account was blocked during that time.
func Status(s *pool.Snapshot, style Style, history time.Duration) string {
	if len(s.Rows) == 0 && s.Listed {
		return fmt.Sprintf("codex-lb has no account at %s.\n", Instant(s.Time.Unix()))
	}
	if len(s.Rows) == 0 {
		return fmt.Sprintf("No account is known at %s.\n", Instant(s.Time.Unix()))
	}
	v := statusView{Style: style, now: s.Time.Unix()}
	accounts := group(s.Rows)
	var out strings.Builder
	v.table(&out, v.lines(accounts))
	if history > 0 {
		v.history(&out, accounts, int64(history.Seconds()))
	}
	v.pool(&out, s, accounts)
	return out.String()
}

type statusView struct {
	Style
	now int64
}

// lines gives the table, with the accounts' labels cut to the room that the other columns leave.
func (v statusView) lines(accounts []account) []line {
	lines := []line{{cells: []cell{{}, v.cell(faint, "PLAN"), v.cell(faint, "STATE"), {}, {}, v.cell(faint, "AGE")}}}
	labels := map[int]string{}
	for _, a := range accounts {
		labels[len(lines)] = a.label
		lines = append(lines, v.account(&a)...)
	}
	room := v.width()
	for i, size := range widths(lines) {
		if size > 0 {
			room -= size + 1
		}
		if size > 0 && (i == shortWindows || i == longWindows) {
			lines[0].cells[i] = v.cell(faint, fmt.Sprintf("%-*s", size-len("RESETS"), "USED")+"RESETS")
		}
	}
	lines[0].cells[0] = v.cell(faint, "ACCOUNT")
	for i, label := range labels {
		lines[i].cells[0] = v.cell(0, cutLabel(label, room))
	}
	return lines
}

// The columns of windows: up to a day, and longer.
const shortWindows, longWindows = 3, 4

var stateColors = map[pool.State]uint8{
	pool.OK: green, pool.OnCredits: yellow, pool.Full: yellow, pool.Benched: yellow, pool.Blocked: red, pool.Paused: faint,
}

func (v statusView) account(a *account) []line {
	r := &a.codex
	lines := []line{{cells: []cell{{}, v.cell(0, cut(r.Plan, 7)), v.cell(stateColors[r.State], string(r.State)), {}, {}, v.cell(faint, v.age(r))}}}
	for _, w := range r.Windows {
		column := longWindows
		if w.Kind == "5h" || w.Kind == "1d" {
			column = shortWindows
		}
		if lines[len(lines)-1].cells[column].width > 0 {
			lines = append(lines, line{cells: make([]cell, longWindows+1)})
		}
		lines[len(lines)-1].cells[column] = v.window(w)
	}
	note := func(color uint8, text string) {
		lines = append(lines, line{note: v.paint(faint, " └ ") + v.paint(color, cut(text, v.width()-3))})
	}
	if r.Block != nil {
		note(0, v.block(r))
	}
	if text := v.hold(r); text != "" {
		note(0, text)
	}
	for _, w := range r.Windows {
		if w.ExhaustsAt != 0 {
			note(yellow, fmt.Sprintf("at this pace %s is full in %s", w.Name, Span(w.ExhaustsAt-v.now)))
		}
	}
	for _, m := range a.models {
		if text := v.model(&m); text != "" {
			note(cmp.Or(map[pool.State]uint8{pool.Blocked: red}[m.State], yellow), text)
		}
	}
	return lines
}

// age is that of the newest reading, else of the newest evidence, in one unit.
func (v statusView) age(r *pool.Row) string {
	var at int64
	for _, w := range r.Windows {
		at = max(at, w.ReadAt)
	}
	if at = cmp.Or(at, r.ObservedAt); at == 0 {
		return "-"
	}
	span := Span(v.now - at)
	return span[:strings.IndexAny(span, "smhd")+1]
}

func (v statusView) window(w pool.Window) cell {
	const barWidth = 5
	used, filled, color := "?", 0, uint8(0)
	if w.Used != nil {
		used, color = percent(min(max(*w.Used, 0), 999)), usageColor(*w.Used)
		filled = min(max(int(math.Round(*w.Used*barWidth/100)), 0), barWidth)
		if *w.Used < 100 {
			filled = min(filled, barWidth-1) // only a full window has a full bar
		}
	}
	reset := "?"
	if w.ResetAt != 0 {
		reset = Span(w.ResetAt - v.now)
	}
	name, numbers := fmt.Sprintf("%-2s ", w.Name), fmt.Sprintf(" %4s %6s", used, reset)
	bar := v.paint(color, strings.Repeat("█", filled)) + v.paint(faint, strings.Repeat("░", barWidth-filled))
	return cell{name + bar + numbers, len(name) + barWidth + len(numbers)}
}

func (v statusView) block(r *pool.Row) string {
	b := r.Block
	parts := []string{map[string]string{
		pool.ReasonQuota:   strings.TrimSpace(b.Window + " limit reached"),
		pool.ReasonCredits: "out of credits",
		pool.ReasonAuth:    "needs a new login or reactivation, since",
	}[b.Reason] + " " + Span(v.now-b.Since) + " ago"}
	switch {
	case r.ReturnsAt != 0:
		parts = append(parts, "back "+v.until(r.ReturnsAt))
	case b.Until != 0:
		parts = append(parts, "resets "+v.until(b.Until))
	case b.Reason != pool.ReasonAuth:
		parts = append(parts, "end unknown")
	}
	if b.Refusals > 0 {
		parts = append(parts, Count(b.Refusals, "refusal"))
	}
	return strings.Join(parts, ", ")
}

// until spells a time ahead, as in "in 8m (Sep 12 08:08 UTC)".
func (v statusView) until(at int64) string {
	return fmt.Sprintf("in %s (%s)", Span(at-v.now), clock(at))
}

// hold describes codex-lb's own hold on an account, unless its block says as much.
func (v statusView) hold(r *pool.Row) string {
	switch {
	case r.BenchedUntil <= v.now:
		return ""
	case r.State == pool.Benched:
		return "benched by codex-lb after a 429; the hold ends " + v.until(r.BenchedUntil)
	case r.Block == nil:
		return "codex-lb shows a hold until " + clock(r.BenchedUntil) + " that has outlasted its cause"
	default:
		return ""
	}
}

// model describes a model's own limit, if it is out, nearly used up or filling.
func (v statusView) model(r *pool.Row) string {
	var parts []string
	switch { // a pause or a hold is the whole account's, and shows on its own line
	case r.Blocked():
		parts = append(parts, string(pool.Blocked))
	case r.State == pool.Full:
		parts = append(parts, string(pool.Full))
	}
	for _, w := range r.Windows {
		if w.Used != nil && (*w.Used >= 80 || w.ExhaustsAt != 0) {
			parts = append(parts, w.Name+" at "+percent(*w.Used))
		}
	}
	if r.ReturnsAt != 0 && r.State != pool.Benched {
		parts = append(parts, "back in "+Span(r.ReturnsAt-v.now))
	}
	if len(parts) == 0 {
		return ""
	}
	return cut(r.Family, 30) + ": " + strings.Join(parts, ", ")
}

func (v statusView) pool(out *strings.Builder, s *pool.Snapshot, accounts []account) {
	t, color := s.Totals, uint8(green)
	if t.Available == 0 {
		color = red
	}
	available := fmt.Sprintf("%d of %d available", t.Available, t.Accounts)
	if !s.Listed && t.Available == 0 { // logs show the accounts that fail, and often no others
		available, color = "none seen available", yellow
	}
	fmt.Fprintf(out, "\nPool at %s: %s, %d blocked", Instant(v.now), v.paint(color, available), t.Blocked)
	counts := map[pool.State]int{}
	for _, a := range accounts {
		counts[a.codex.State]++
	}
	for _, state := range []pool.State{pool.Full, pool.Benched, pool.Paused} {
		if counts[state] > 0 {
			fmt.Fprintf(out, ", %d %s", counts[state], state)
		}
	}
	out.WriteString("\n")
	if !s.Listed {
		out.WriteString(v.paint(faint, "With no store, the pool is only what the logs have shown; it may have more.") + "\n")
	}
	if i := slices.IndexFunc(accounts, func(a account) bool { return a.codex.ReturnsAt == t.NextResetAt }); t.NextResetAt != 0 && i >= 0 {
		fmt.Fprintf(out, "Next back: %s %s\n", cutLabel(accounts[i].label, 32), v.until(t.NextResetAt))
	}
	if t.ExhaustsAt != 0 {
		out.WriteString(v.paint(yellow, "At this pace the pool runs dry "+v.until(t.ExhaustsAt)) + "\n")
	}
}
