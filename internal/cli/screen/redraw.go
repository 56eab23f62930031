package screen

import (
	"fmt"
	"slices"
	"strings"
)

// Redraw gives what replaces a terminal's content with a status screen. If
// that is too tall, the last accounts give way, so that the blocked ones and
// the pool stay in view.
func Redraw(status string, height int) string {
	lines := strings.Split(strings.TrimSuffix(status, "\n"), "\n")
	pool := len(lines)
	for pool > 0 && lines[pool-1] != "" {
		pool--
	}
	if keep := height - 2 - (len(lines) - pool); len(lines) >= height && keep > 0 {
		lines = slices.Replace(lines, keep, pool, fmt.Sprintf("… %d more lines", pool-keep-1))
	}
	// Overwriting line by line does not flicker, as clearing the screen would.
	return "\x1b[H" + strings.Join(lines, "\x1b[K\n") + "\x1b[K\n\x1b[J"
}
