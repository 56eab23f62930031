package frame

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/input/skim"
)

// headers is a block of request headers.
type headers struct {
	json []byte
	// The rest is filled in when it is first needed.
	decoded    bool
	seat, hint string
}

// readHeaders consumes a block of headers. The result is valid until the next call.
func readHeaders(c *skim.Cursor, known *cache[headers]) *headers {
	c.Peek()
	if h := known.find(func(h *headers) bool { return c.SkipSame(h.json) }); h != nil {
		return h
	}
	h := known.replace()
	if *h = (headers{json: h.json[:0]}); cap(h.json) > maxText {
		h.json = nil
	}
	h.json, _ = c.Raw(h.json, maxMember)
	return h
}

// seatAndHint gives the installation id, and the model of the routing hint.
func (h *headers) seatAndHint() (seat, model string) {
	if !h.decoded {
		h.decoded = true
		gjson.ParseBytes(h.json).ForEach(func(name, value gjson.Result) bool {
			switch {
			case strings.EqualFold(name.Str, "x-codex-installation-id"):
				h.seat = strings.Clone(value.Str)
			case strings.EqualFold(name.Str, "x-codex-routing-hint"):
				h.hint = hintedModel(value.Str)
			}
			return true
		})
	}
	return h.seat, h.hint
}

func hintedModel(hint string) string {
	for part := range strings.FieldsFuncSeq(hint, func(r rune) bool { return r == ';' || r == ',' }) {
		if model, ok := strings.CutPrefix(strings.TrimSpace(part), "model="); ok {
			return strings.Clone(model)
		}
	}
	return ""
}
