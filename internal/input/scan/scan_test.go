package scan

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

var noon = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)

// event gives the nth line of a test file.
func event(n int) []byte {
	at := noon.Add(time.Duration(n) * time.Second)
	return synth.Turn{Account: "a", RequestID: fmt.Sprint(n)}.Refusal(at, synth.Window{ResetAt: at.Add(time.Hour)})
}

func member(numbers ...int) []byte {
	var lines [][]byte
	for _, n := range numbers {
		lines = append(lines, event(n))
	}
	return synth.Member(lines...)
}

type result struct {
	// found has each event's request id and each skip's reason, with its line.
	found  []string
	frames []Item
	last   Batch
}

func drain(r *Reader) (got result) {
	defer r.Close()
	for !got.last.AtEnd {
		got.last = r.Next()
		for _, item := range got.last.Items {
			if item.Skip != "" {
				got.found = append(got.found, fmt.Sprintf("%s@%d", string(item.Skip), item.Line))
			} else if item.Kind != turn.Tick {
				got.found, got.frames = append(got.found, fmt.Sprintf("%s@%d", item.RequestID, item.Line)), append(got.frames, item)
			}
		}
	}
	return got
}

func file(data []byte) File {
	return File{Name: "f.jsonl.gz", Data: bytes.NewReader(data), Size: int64(len(data))}
}

// read scans data whole, in chunks of many sizes and as a pipe, which must all agree.
func read(t *testing.T, parts ...[]byte) result {
	t.Helper()
	data := slices.Concat(parts...)
	whole := drain(Start(t.Context(), file(data), Position{}))
	require.NoError(t, whole.last.Err)
	for _, size := range []int64{37, 300, 1000, 5000} {
		require.Equal(t, whole.found, drain(start(t.Context(), file(data), Position{}, size)).found, "in chunks of %d", size)
		pipe := Pipe("stdin", iotest.HalfReader(bytes.NewReader(data)))
		require.Equal(t, whole.found, drain(start(t.Context(), pipe, Position{}, size)).found, "as a pipe, in chunks of %d", size)
	}
	return whole
}

func stored(t *testing.T, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, gzip.NoCompression)
	require.NoError(t, err)
	_, err = w.Write(content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func TestGzip(t *testing.T) {
	three, four := member(3, 4, 5), event(4)
	for name, tc := range map[string]struct {
		parts [][]byte
		want  string
	}{
		"members":               {[][]byte{member(1), member(2, 3), synth.Member(), member(4)}, "1@1 2@2 3@3 4@4"},
		"line across members":   {[][]byte{member(1), synth.Member(event(2), four[:90]), synth.Member(four[90:200]), synth.Member(four[200:]), member(5)}, "1@1 2@2 4@3 5@4"},
		"no newline":            {[][]byte{synth.Member(bytes.TrimSpace(event(1))), synth.Member(bytes.TrimSpace(event(2)))}, "1@1 2@1"},
		"member ends in a line": {[][]byte{synth.Member(event(1), four[:300]), member(2, 3)}, "1@1 bad_json@2 2@2 3@3"},
		"bad line":              {[][]byte{synth.Member(event(1), four[:300], []byte("\n"), event(3))}, "1@1 bad_json@2 3@3"},
		"unfinished last":       {[][]byte{member(1), member(2)[:200]}, "1@1"},
		"only the trailer cut":  {[][]byte{member(1), three[:len(three)-3]}, "1@1 3@2 4@3 5@4"},
		"torn in the middle":    {[][]byte{member(1), member(2)[:200], member(3), member(4)}, "1@1 damaged_gzip@2 3@3 4@4"},
		"torn after two lines":  {[][]byte{member(1), three[:len(three)-22], member(6)}, "1@1 3@2 4@3 damaged_gzip@4 6@5"},
		"torn, then zeros":      {[][]byte{three[:len(three)-22], make([]byte, 4096), member(6)}, "3@1 4@2 damaged_gzip@3 6@4"},
		"zeros between":         {[][]byte{member(1), make([]byte, 9000), member(2)}, "1@1 damaged_gzip@2 2@3"},
		"zeros first":           {[][]byte{make([]byte, 100), member(1)}, "damaged_gzip@1 1@2"},
		"zeros last":            {[][]byte{member(1), make([]byte, 100)}, "1@1 damaged_gzip@2"},
		"a member inside a member": {
			[][]byte{member(1), stored(t, slices.Concat([]byte(`{"direction":"server_to_codex","timestamp":"2026-09-12T12:00:00Z","kind":"`),
				bytes.Repeat([]byte("x"), 700), member(99), []byte("\"}\n"), event(2))), member(3)},
			"",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, tc.parts...)
			if tc.want != "" {
				assert.Equal(t, tc.want, strings.Join(got.found, " "))
				return
			}
			var ids []string
			for _, f := range got.frames {
				ids = append(ids, f.RequestID)
			}
			assert.Equal(t, []string{"1", "2", "3"}, ids)
		})
	}
}

func logLine(n int) string {
	return fmt.Sprintf("2026-09-12T12:00:%02dZ INFO:     app.x Failover decision request_id=%[1]d\n", n)
}

func TestAMemberThatEndsInALineLosesNothingOfTheNext(t *testing.T) {
	for _, line := range []string{string(event(1)), "host lb[1]: " + logLine(1), `{"level":"INFO","logger":"app.x","message":"Failover decision ","timestamp":"2026-09-12T12:00:01Z"}` + "\n"} {
		next := synth.Member([]byte(strings.Replace(line, "12:00:01", "12:00:02", 1)))
		for cut := 1; cut < len(line); cut += 3 {
			start := synth.Member([]byte(line[:cut]))
			got := drain(Start(t.Context(), file(slices.Concat(start, next)), Position{})).frames
			require.NotEmpty(t, got, line[:cut])
			require.Equal(t, noon.Add(2*time.Second), got[len(got)-1].Time, line[:cut])

			got = drain(Start(t.Context(), file(slices.Concat(start, synth.Member([]byte(line[cut:])))), Position{})).frames
			require.Len(t, got, 1, "a line may still go on in the next member: %s", line[:cut])
		}
	}
}

func TestALogResumesAtEveryLength(t *testing.T) {
	const bare, piece = "No account selected model=m\n", "2026-09-12T12:00:59Z stderr "
	data := []byte(logLine(1) + bare + "a banner\n" + bare + logLine(2) + piece + "P " + logLine(3)[:30] + "\n" + piece + "F " + logLine(3)[30:] + bare)
	var at Position
	seconds := map[int64]int{}
	for size := range len(data) + 1 {
		f := file(data[:size])
		f.Growing = true
		got := drain(Start(t.Context(), f, at))
		for _, item := range got.frames {
			seconds[item.Line] = item.Time.Second()
		}
		at = got.last.Safe
	}
	assert.Equal(t, map[int64]int{1: 1, 2: 1, 4: 1, 5: 2, 7: 3, 8: 3}, seconds)
	assert.Equal(t, int64(len(data)), at.Offset)
}

func TestABareLineAtTheStartTakesTheNextLinesTime(t *testing.T) {
	got := drain(Start(t.Context(), file([]byte("No account selected model=m\n"+logLine(5))), Position{}))
	assert.Equal(t, noon.Add(5*time.Second), got.frames[0].Time)
}

func TestNoFlippedBitGivesAWrongEventOrLosesAnotherMember(t *testing.T) {
	before, victim, after := member(1), member(2, 3), member(4)
	clean := read(t, before, victim, after).frames
	for bit := range 8 * len(victim) {
		damaged := slices.Clone(victim)
		damaged[bit/8] ^= 1 << (bit % 8)
		got := drain(Start(t.Context(), file(slices.Concat(before, damaged, after)), Position{}))
		for _, f := range got.frames {
			require.True(t, slices.ContainsFunc(clean, func(c Item) bool { c.Line = f.Line; return c == f }), "bit %d gave %+v", bit, f)
		}
		require.Equal(t, "1", got.frames[0].RequestID)
		require.Equal(t, "4", got.frames[len(got.frames)-1].RequestID, "bit %d", bit)
		if len(got.frames) < len(clean) {
			require.Contains(t, strings.Join(got.found, " "), string(skip.DamagedGzip), "bit %d", bit)
		}
	}
}

func TestZerosAfterATearInventNothing(t *testing.T) {
	// Once this line has been repeated, zeros decode as more copies of it.
	line := []byte(`{"type":"error"}` + "\n")
	whole := synth.Member(bytes.Repeat(line, 100_000))
	run := bytes.Index(whole, make([]byte, 64))
	require.Positive(t, run)
	assert.Len(t, drain(Start(t.Context(), file(whole), Position{})).frames, 100_000, "a sound member may hold zeros")

	got := drain(Start(t.Context(), file(slices.Concat(whole[:run], make([]byte, 1<<16), member(1))), Position{}))
	require.Less(t, len(got.found), 5000)
	assert.Contains(t, got.found[len(got.found)-2], "damaged_gzip")
	assert.Equal(t, "1", got.frames[len(got.frames)-1].RequestID)
}

func TestPlain(t *testing.T) {
	text := string(slices.Concat(event(1), event(2)))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	pretty := "{\n  " + strings.ReplaceAll(strings.TrimSuffix(string(event(1))[1:], "}\n"), `,"`, ",\n  \"") + "\n}\n"
	for data, want := range map[string]string{
		text:                    "1@1 2@2",
		utf16:                   "1@1 2@2",
		strings.TrimSpace(text): "1@1 2@2",
		"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"):     "1@1 2@3",
		"[\n" + strings.Replace(text, "\n", ",\n", 1) + "]":       "1@2 2@3",
		strings.ReplaceAll(text, "}\n", ",}\r"):                   "1@1 2@1",
		"2026-09-12T12:00:00Z INFO: app.x started\r" + text:       "1@1 2@2",
		string(event(3))[:50] + string(make([]byte, 9000)) + text: "bad_json@1 zero_bytes@1 1@2 2@3",
		pretty + string(event(2)):                                 fmt.Sprintf("1@1 2@%d", strings.Count(pretty, "\n")+1),
		"{\"a\":1,\n" + text:                                      "bad_json@1 1@2 2@3",
		text + string(event(3))[:50]:                              "1@1 2@2 bad_json@3",
		"{\"a\":\"cut\n  " + text + "x":                           "bad_json@1 1@2 2@3 not_a_record@4",
	} {
		f := file([]byte(data))
		f.Name = "f.jsonl"
		assert.Equal(t, want, strings.Join(drain(Start(t.Context(), f, Position{})).found, " "), data)
	}
}

func TestAGrowingFileResumesAtEveryLength(t *testing.T) {
	split := event(4)
	for name, data := range map[string][]byte{
		"gzip":  slices.Concat(member(1), member(2, 3), synth.Member(split[:99]), synth.Member(split[99:]), member(5)),
		"plain": slices.Concat(event(1), event(2), event(3), event(4), event(5)),
	} {
		var at Position
		var found []string
		for size := range len(data) + 1 {
			f := file(data[:size])
			f.Growing = true
			require.True(t, f.Holds(at))
			got := drain(Start(t.Context(), f, at))
			found, at = append(found, got.found...), got.last.Safe
		}
		slices.Sort(found)
		assert.Equal(t, []string{"1@1", "2@2", "3@3", "4@4", "5@5"}, slices.Compact(found), name)
		assert.Equal(t, int64(len(data)), at.Offset, name)
	}
}

type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

func TestAHugeRequestIsNeverHeldWhole(t *testing.T) {
	head, tail, _ := bytes.Cut(synth.Turn{RequestID: "big"}.Request(noon, "the-model", "HERE"), []byte("HERE"))
	input := io.MultiReader(bytes.NewReader(head), io.LimitReader(repeated('x'), 128<<20), bytes.NewReader(tail), bytes.NewReader(event(2)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := drain(Start(t.Context(), Pipe("stdin", input), Position{}))
	runtime.ReadMemStats(&after)
	require.Equal(t, []string{"big@1", "2@2"}, got.found)
	assert.Equal(t, "the-model", got.frames[0].Model)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}

func TestOneLargeMemberOrLineComesInBatches(t *testing.T) {
	numbers := make([]int, 30_000)
	for i := range numbers {
		numbers[i] = i
	}
	oneLine := bytes.Repeat(bytes.ReplaceAll(event(1), []byte("\n"), []byte(",")), len(numbers))
	for _, data := range [][]byte{member(numbers...), oneLine} {
		r := Start(t.Context(), file(data), Position{})
		first := r.Next()
		assert.Less(t, len(first.Items), len(numbers)/2)
		assert.Len(t, drain(r).frames, len(numbers)-(len(first.Items)-1))
	}
}

func TestAPipeLargerThanItsWindow(t *testing.T) {
	noise := make([]byte, 12<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := func(id string, size int) []byte {
		return stored(t, synth.Turn{RequestID: id}.Request(noon, "m", hex.EncodeToString(noise[:size/2])))
	}
	data := slices.Concat(member(1), large("wider", 20<<20), make([]byte, 9<<20), member(3))
	for range 25 {
		data = append(data, slices.Concat(large("x", 400<<10), member(4)[:300], member(5))...)
	}
	want := drain(Start(t.Context(), file(data), Position{})).found
	require.Len(t, want, 79)
	assert.Equal(t, want, drain(Start(t.Context(), Pipe("stdin", bytes.NewReader(data)), Position{})).found)
}

func TestARedirectedFileIsReadFromItsOffset(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(path, slices.Concat(member(1), member(2)), 0o600))
	f, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = f.Close() }()
	_, err = f.Seek(int64(len(member(1))), io.SeekStart)
	require.NoError(t, err)
	rest := Rest("stdin", f)
	assert.False(t, rest.isPipe())
	assert.Equal(t, []string{"2@1"}, drain(Start(t.Context(), rest, Position{})).found)
}

func TestAPipeGivesEventsWithoutWaitingForMore(t *testing.T) {
	noise := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := synth.Member(synth.Turn{RequestID: "1"}.Request(noon, "m", hex.EncodeToString(noise)))
	for _, data := range [][]byte{event(1), member(1), large} {
		in, out := io.Pipe()
		go func() { _, _ = out.Write(data) }()
		r := Start(t.Context(), Pipe("stdin", in), Position{})
		assert.Equal(t, "1", r.Next().Items[0].RequestID)
		r.Close()
		require.NoError(t, out.Close())
	}
}

// FuzzChunksAgreeWithOnePass damages an archive, as the seed says, and reads it in chunks.
func FuzzChunksAgreeWithOnePass(f *testing.F) {
	for seed := range uint64(40) {
		f.Add(seed, uint16(seed*53), []byte("\x1f\x8b\x08"))
	}
	f.Fuzz(func(t *testing.T, seed uint64, chunkSize uint16, junk []byte) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var data []byte
		var intact []string
		for n := 0; n < 24; n += 2 {
			m := member(n, n+1)
			switch rng.IntN(10) {
			case 0:
				m = m[:rng.IntN(len(m))]
			case 1:
				m[rng.IntN(len(m))] ^= 1 << rng.IntN(8)
			case 2:
				m = slices.Insert(m, rng.IntN(len(m)), junk...)
			case 3:
				m = stored(t, slices.Concat(junk, member(99), []byte("\n")))
			default:
				intact = append(intact, fmt.Sprint(n), fmt.Sprint(n+1))
			}
			data = append(data, m...)
		}
		data = append(member(100), data...)
		whole := drain(Start(t.Context(), file(data), Position{}))
		require.Equal(t, whole.found, drain(start(t.Context(), file(data), Position{}, int64(chunkSize)+16)).found)
		var ids []string
		for _, f := range whole.frames {
			ids = append(ids, f.RequestID)
		}
		require.NotContains(t, ids, "99")
		require.Subset(t, ids, intact)
	})
}
