package screen

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Style says what the terminal can show.
type Style struct {
	Color bool
	// Width is the number of columns; 80 at least are used.
	Width int
}

const faint = 8

// columns measures text as terminals outside East Asian locales do, so that
// the layout is the same everywhere.
var columns = &runewidth.Condition{StrictEmojiNeutral: true}

func (s Style) width() int { return max(s.Width, 80) }

func (s Style) paint(color uint8, text string) string {
	if !s.Color || color == 0 || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", 90+color-8, text)
}

// cell is text of a known width, with its colours.
type cell struct {
	text  string
	width int
}

func (s Style) cell(color uint8, text string) cell {
	return cell{s.paint(color, text), columns.StringWidth(text)}
}

func (c cell) padded(width int) string { return c.text + strings.Repeat(" ", max(width-c.width, 0)) }

func cut(text string, width int) string { return columns.Truncate(text, width, "…") }

// line is a row of cells or, if it has none, a note that spans the table.
type line struct {
	cells []cell
	note  string
}

// widths gives the width that each column needs.
func widths(lines []line) (widths []int) {
	for _, l := range lines {
		for i, c := range l.cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], c.width)
		}
	}
	return widths
}

// table lays lines out. It leaves out empty columns, and widens the gaps if there is room.
func (s Style) table(out *strings.Builder, lines []line) {
	sizes, gap, roomy := widths(lines), 1, -2
	for _, size := range sizes {
		if size > 0 {
			roomy += size + 2
		}
	}
	if roomy <= s.width() {
		gap = 2
	}
	for _, l := range lines {
		row := l.note
		for i, c := range l.cells {
			if sizes[i] > 0 {
				row += c.padded(sizes[i] + gap)
			}
		}
		out.WriteString(strings.TrimRight(row, " ") + "\n")
	}
}
