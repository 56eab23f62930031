package screen

import (
	"strings"

	"github.com/quotalog/quotalog/stages/pool"
)

// The colours that other screens share with these.
const (
	Faint  = faint
	Red    = red
	Green  = green
	Yellow = yellow
)

// Cell is a table's text.
type Cell struct {
	Text  string
	Color uint8
	// Right puts it at the right edge of its column.
	Right bool
}

// Table lays rows out. If they are too wide, it cuts the texts of one column.
func (s Style) Table(rows [][]Cell, flexible int) string {
	lines := make([]line, len(rows))
	for i, row := range rows {
		for _, c := range row {
			lines[i].cells = append(lines[i].cells, s.cell(0, c.Text))
		}
	}
	sizes, room := widths(lines), s.width()
	for i, size := range sizes {
		if i != flexible && size > 0 {
			room -= size + 2
		}
	}
	for i, row := range rows {
		for j, c := range row {
			if j == flexible {
				c.Text = cutLabel(c.Text, room)
			} else if c.Right && c.Text != "" {
				c.Text = columns.FillLeft(c.Text, sizes[j])
			}
			lines[i].cells[j] = s.cell(c.Color, c.Text)
		}
	}
	var out strings.Builder
	s.table(&out, lines)
	return out.String()
}

// Paragraph wraps text at the screen's width, and indents it under a prefix.
func (s Style) Paragraph(color uint8, prefix, text string) string {
	var out strings.Builder
	line := prefix
	for i, word := range strings.Fields(text) {
		switch word = cut(word, s.width()-len(prefix)); {
		case i == 0:
			line += word
		case columns.StringWidth(line+" "+word) <= s.width():
			line += " " + word
		default:
			out.WriteString(s.paint(color, line) + "\n")
			line = strings.Repeat(" ", len(prefix)) + word
		}
	}
	return out.String() + s.paint(color, line) + "\n"
}

// Labels names the accounts of some rows as the status screen does.
func Labels(rows []pool.Row) []string {
	accounts, labels := make([]account, len(rows)), make([]string, len(rows))
	for i, r := range rows {
		accounts[i].codex = r
	}
	label(accounts)
	for i, a := range accounts {
		labels[i] = a.label
	}
	return labels
}
