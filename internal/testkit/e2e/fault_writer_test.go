package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

// writer plays a codex-lb that appends in torn pieces.
type writer struct {
	*host
	rng *rand.Rand
	// files holds each file's lines, for a recovery.
	files map[string][][]byte
	turns int
	// quietAt is when the last brief block has ended.
	quietAt time.Time
}

// turn gives the lines of a request to one of a few accounts, which block and unblock each other often.
func (w *writer) turn(at time.Time) [][]byte {
	w.turns++
	turn := synth.Turn{Account: fmt.Sprint("account", w.rng.IntN(6)), Seat: "seat", RequestID: fmt.Sprint("request", w.turns)}
	window := synth.Window{Used: 50, Minutes: 10080, ResetAt: at.AddDate(0, 0, 3)}
	lines := [][]byte{turn.Request(at, "gpt-5.5", "")}
	switch w.rng.IntN(4) {
	case 0:
		return append(lines, turn.Refusal(at, window))
	case 1:
		return append(lines, turn.Overload(at))
	default:
		return append(lines, turn.Reading(at, window, synth.Window{}), turn.Delta(at, ""), turn.Completion(at))
	}
}

// member notes lines as being in their file, and gives that file and their bytes.
func (w *writer) member(at time.Time, lines ...[]byte) (path string, member []byte) {
	path = filepath.Join(w.archive, synth.FileName(at))
	w.files[path] = append(w.files[path], lines...)
	return path, synth.Member(lines...)
}

func (w *writer) writeHistory(from time.Time) {
	for at := from; time.Since(at) > time.Minute; at = at.Add(20 * time.Second) {
		path, member := w.member(at, w.turn(at)...)
		filetest.Append(w.t, path, member)
	}
}

// write appends a turn in pieces. With crash set, the last is never written, and a recovery follows.
func (w *writer) write(crash bool) {
	now := time.Now()
	path, member := w.member(now, w.turn(now)...)
	for len(member) > 0 {
		n := min(1+w.rng.IntN(500), len(member))
		if crash && n == len(member) {
			filetest.Recover(w.t, path, w.files[path]...)
			return
		}
		filetest.Append(w.t, path, member[:n])
		member = member[n:]
		time.Sleep(time.Duration(w.rng.IntN(20)) * time.Millisecond)
	}
}

// blockBriefly starts a block that the clock ends, on an account with no other traffic.
func (w *writer) blockBriefly() {
	now := time.Now()
	w.quietAt = now.Add(5 * time.Second)
	path, member := w.member(now, synth.Turn{Account: fmt.Sprint("brief", w.turns)}.Refusal(now, synth.Window{ResetAt: w.quietAt}))
	filetest.Append(w.t, path, member)
}
