package skim

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pieces hands out a text in pieces of one size, each in the same buffer.
type pieces struct {
	text, buffer []byte
	size         int
}

func (p *pieces) Next() []byte {
	if len(p.text) == 0 {
		return nil
	}
	n := min(p.size, len(p.text))
	p.buffer, p.text = append(p.buffer[:0], p.text[:n]...), p.text[n:]
	return p.buffer
}

func cursor(text string, size int) *Cursor {
	c := &Cursor{}
	c.Reset(&pieces{text: []byte(text), size: size})
	return c
}

func members(c *Cursor) map[string]json.RawMessage {
	found := map[string]json.RawMessage{}
	for entered := c.Enter(); entered && c.Member(); {
		key := string(c.Key())
		found[key], _ = c.Raw(nil, 1<<20)
	}
	return found
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a":1,"b":"x\\","c":[{"d":"]"}],"e":null}`, "{ \"a\" :\ttrue ,\n\"\\u0062\" : \"\\\"\\\\\\n\\u00e9\" }",
		`{"long":"` + strings.Repeat("plain ", 40) + `\\\\\"end"}`, `{"a":`, `{"a" 1}`, `{,}`,
	} {
		for _, size := range []uint8{0, 2, 7, 255} {
			f.Add(seed, size)
		}
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		c := cursor(text, int(size)+1)
		got := members(c)
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || want == nil || !utf8.ValidString(text) || strings.Contains(strings.ToLower(text), `\ud`) {
			return
		}
		require.False(t, c.Broken())
		for key, value := range want {
			if len(key) >= maxKey {
				return
			}
			var wantText string
			if json.Unmarshal(value, &wantText) == nil {
				assert.Equal(t, wantText, string(cursor(string(value), int(size)+1).Text(nil, 1<<20)))
			}
		}
		assert.Equal(t, want, got)
	})
}

func TestBrokenText(t *testing.T) {
	for _, text := range []string{`{`, `{"a"`, `{"a":}`, `{"a":1 "b":2}`, `{"a":"x`, `{"a":[1,{]`, `{,}`, `{a:1}`, `{"\q":1}`, `{"\u12":1}`} {
		for _, size := range []int{1, 100} {
			c := cursor(text, size)
			members(c)
			assert.True(t, c.Broken(), text)
		}
	}
}

func TestSkipsWhatOtherDecodersRefuse(t *testing.T) {
	deep := strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000)
	c := cursor(`{"nan":NaN,"inf":[-Infinity],"bytes":"`+"\xff\xfe"+`","deep":`+deep+`,"last":1}`, 4096)
	got := members(c)
	assert.False(t, c.Broken())
	assert.Equal(t, "1", string(got["last"]))
	assert.Empty(t, got["deep"], "past the limit, nothing is kept")
}

func TestStringStreamsNestedJSON(t *testing.T) {
	inner := `{"a":"` + strings.Repeat(`q\"\\`, 9000) + `","b":2}`
	quoted, err := json.Marshal(inner)
	require.NoError(t, err)
	for _, size := range []int{1, 3, 64, 1 << 20} {
		outer := cursor(string(quoted)+" 7", size)
		var s String
		require.True(t, s.Open(outer))
		var text []byte
		for piece := s.Next(); piece != nil; piece = s.Next() {
			text = append(text, piece...)
		}
		s.Close()
		assert.True(t, bytes.Equal([]byte(inner), text), "size %d", size)
		assert.Equal(t, int('7'), outer.Peek())
	}
}

func TestALongStringWithinAStringEndsWhereItShould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	bits := []string{`"`, `\`, `\\`, `\"`, "\n", "\x1b", "é", "u0022", `","b":1}`, strings.Repeat("plain ", 30)}
	inHex := strings.NewReplacer(`\\`, `\u005c`, `\"`, `\u0022`)
	for round := range 300 {
		var long strings.Builder
		for range random.IntN(400) {
			long.WriteString(bits[random.IntN(len(bits))])
		}
		inner, err := json.Marshal(map[string]any{"a": long.String(), "b": 2, "c": long.String()})
		require.NoError(t, err)
		quoted, err := json.Marshal(string(inner))
		require.NoError(t, err)
		if round%5 == 0 {
			quoted = []byte(inHex.Replace(string(quoted)))
		}

		outer, c, b := cursor(string(quoted)+" 7", 1+random.IntN(1<<random.IntN(14))), &Cursor{}, []byte(nil)
		var s String
		require.True(t, s.Open(outer))
		c.Reset(&s)
		for c.Enter(); c.Member(); {
			if string(c.Key()) == "b" {
				b, _ = c.Raw(b, 10)
			} else {
				c.Skip()
			}
		}
		s.Close()
		require.False(t, c.Broken(), "round %d", round)
		require.Equal(t, "2", string(b), "round %d", round)
		require.Equal(t, int('7'), outer.Peek(), "round %d", round)
	}
}
