package frame

import (
	"bytes"

	"github.com/quotalog/quotalog/internal/input/skim"
)

// knownStarts remembers how archive lines that did not matter began, from their
// first byte to their event's type. Nearly every line begins like one before it,
// and comparing is far cheaper than parsing.
type knownStarts struct{ cache[[]byte] }

// skip consumes a line up to the end of its payload, if it has a known start.
func (k *knownStarts) skip(c *skim.Cursor) bool {
	const payloadDepth = 2
	if k.find(func(start *[]byte) bool { return c.SkipSameUpToStringEnd(*start, payloadDepth) }) == nil {
		return false
	}
	for c.Member() {
		c.Skip()
	}
	return true
}

// learn takes the start of a line whose payload is a WebSocket frame that opens
// with its type, since nothing later in such a payload can make it matter.
func (k *knownStarts) learn(line, payload []byte) {
	const longest = 8 << 10
	rest, opens := bytes.CutPrefix(payload, []byte(`{"text":"{\"type\":\"`))
	rest = rest[max(bytes.IndexByte(rest, '\\'), 0):]
	if rest, closes := bytes.CutPrefix(rest, []byte(`\"`)); opens && closes && len(line)-len(rest) <= longest {
		start := k.replace()
		*start = append((*start)[:0], line[:len(line)-len(rest)]...)
	}
}
