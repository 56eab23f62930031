package frame

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/skim"
)

// recentHeaders remembers the request headers of the last few turns. Every
// frame of a turn repeats them, and comparing is far cheaper than walking.
type recentHeaders struct {
	blocks [16][]byte
	// last is the block that was met last, and newest the one that was added last.
	last, newest int
}

// read consumes a block of headers and gives its JSON, until the next call.
func (h *recentHeaders) read(c *skim.Cursor) []byte {
	c.Peek()
	for i := range h.blocks {
		if at := (h.last + i) % len(h.blocks); c.SkipSame(h.blocks[at]) {
			h.last = at
			return h.blocks[at]
		}
	}
	h.newest = (h.newest + 1) % len(h.blocks)
	h.last = h.newest
	if h.blocks[h.last] = h.blocks[h.last][:0]; cap(h.blocks[h.last]) > maxText {
		h.blocks[h.last] = nil
	}
	h.blocks[h.last], _ = c.Raw(h.blocks[h.last], maxMember)
	return h.blocks[h.last]
}

// seatAndHint gives the installation id, and the model of the routing hint.
func seatAndHint(headers []byte) (seat, model string) {
	gjson.ParseBytes(headers).ForEach(func(name, value gjson.Result) bool {
		switch {
		case strings.EqualFold(name.Str, "x-codex-installation-id"):
			seat = strings.Clone(value.Str)
		case strings.EqualFold(name.Str, "x-codex-routing-hint"):
			model = hintedModel(value.Str)
		}
		return true
	})
	return seat, model
}

func hintedModel(hint string) string {
	for part := range strings.FieldsFuncSeq(hint, func(r rune) bool { return r == ';' || r == ',' }) {
		if model, ok := strings.CutPrefix(strings.TrimSpace(part), "model="); ok {
			return strings.Clone(model)
		}
	}
	return ""
}
