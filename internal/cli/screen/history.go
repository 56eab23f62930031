package screen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/stages/pool"
)

// stripWidth makes a cell of a week three hours long.
const stripWidth = 56

// history draws, for each account, when it was blocked in the last seconds.
func (v statusView) history(out *strings.Builder, accounts []account, seconds int64) {
	from := v.now - seconds
	ago := Span(seconds) + " ago"
	lines := []line{{cells: []cell{
		v.cell(faint, "BLOCKED"), v.cell(faint, fmt.Sprintf("%-*snow", stripWidth-len("now"), ago)), v.cell(faint, "TOTAL"),
	}}}
	for _, a := range accounts {
		spans := slices.Clone(a.codex.Past)
		if b := a.codex.Block; b != nil {
			spans = append(spans, pool.Span{From: min(b.Since, v.now-1), To: v.now})
		}
		var strip strings.Builder
		for i := range int64(stripWidth) {
			start, end := from+seconds*i/stripWidth, from+seconds*(i+1)/stripWidth
			switch blocked := overlap(spans, start, end); {
			case blocked == 0:
				strip.WriteString(v.paint(faint, "·"))
			case 2*blocked < end-start:
				strip.WriteString(v.paint(red, "▄"))
			default:
				strip.WriteString(v.paint(red, "█"))
			}
		}
		total := "-"
		if blocked := overlap(spans, from, v.now); blocked > 0 {
			total = Span(blocked)
		}
		label := cutLabel(a.label, v.width()-stripWidth-len(" 10d00h "))
		lines = append(lines, line{cells: []cell{v.cell(0, label), {strip.String(), stripWidth}, v.cell(0, total)}})
	}
	out.WriteString("\n")
	v.table(out, lines)
}

func overlap(spans []pool.Span, from, to int64) (seconds int64) {
	for _, s := range spans {
		seconds += max(min(s.To, to)-max(s.From, from), 0)
	}
	return seconds
}
