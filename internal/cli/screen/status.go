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

var stateColors = map[pool.State]uint8{pool.OK: green, pool.OnCredits: yellow, pool.Full: yellow, pool.Blocked: red}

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
	if r.ReturnsAt != 0 {
		parts = append(parts, fmt.Sprintf("back in %s (%s)", Span(r.ReturnsAt-v.now), clock(r.ReturnsAt)))
	} else if b.Reason != pool.ReasonAuth {
		parts = append(parts, "end unknown")
	}
	if b.Refusals > 0 {
		parts = append(parts, Count(b.Refusals, "refusal"))
	}
	return strings.Join(parts, ", ")
}

func clock(unix int64) string { return time.Unix(unix, 0).UTC().Format("Jan 2 15:04 UTC") }

// model describes a model's own limit, if it is out, nearly used up or filling.
func (v statusView) model(r *pool.Row) string {
	var parts []string
	if !r.Available() {
		parts = append(parts, string(r.State))
	}
	for _, w := range r.Windows {
		if w.Used != nil && (*w.Used >= 80 || w.ExhaustsAt != 0) {
			parts = append(parts, w.Name+" at "+percent(*w.Used))
		}
	}
	if r.ReturnsAt != 0 {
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
	fmt.Fprintf(out, "\nPool at %s: %s, %d blocked", Instant(v.now), v.paint(color, fmt.Sprintf("%d of %d available", t.Available, t.Accounts)), t.Blocked)
	if full := t.Accounts - t.Available - t.Blocked; full > 0 {
		fmt.Fprintf(out, ", %d full", full)
	}
	out.WriteString("\n")
	if i := slices.IndexFunc(accounts, func(a account) bool { return a.codex.ReturnsAt == t.NextResetAt }); t.NextResetAt != 0 && i >= 0 {
		fmt.Fprintf(out, "Next back: %s in %s (%s)\n", cutLabel(accounts[i].label, 32), Span(t.NextResetAt-v.now), clock(t.NextResetAt))
	}
	if t.ExhaustsAt != 0 {
		out.WriteString(v.paint(yellow, fmt.Sprintf("At this pace the pool runs dry in %s (%s)", Span(t.ExhaustsAt-v.now), clock(t.ExhaustsAt))) + "\n")
	}
}
