package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// readPastDamage deals with a member that did not inflate. One that is merely
// cut short has true lines up to the cut; after any other error none can be trusted.
func (s *scanner) readPastDamage() (atEnd, unfinished bool) {
	start, stoppedAt := s.members.start, s.members.offset()
	from := start + 1
	if s.file.isPipe() {
		from = max(from, stoppedAt-pipeRewind)
	}
	next := s.members.find(s.file.Data, from, s.file.Size, s.file.Size, s.lines.buffer)
	end := next
	if next < 0 {
		end = stoppedAt
	}
	cutAt := s.beforeZeros(start, end)
	unfinished = next < 0 && s.wasCut() && (cutAt == end || s.file.Growing)
	if !s.released && (next >= 0 || s.wasCut() && cutAt < end) {
		// The inflater ran on into what follows, so read this member again alone.
		s.rewind(s.verified)
		s.resume(start, cutAt)
		s.readMember()
	}
	if s.wasCut() {
		s.salvage()
	} else {
		s.rewind(s.verified)
	}
	if unfinished {
		return true, true
	}

	s.reportDamage(start, next, s.released && !s.wasCut())
	if next < 0 {
		return true, false
	}
	s.resume(next, s.file.Size)
	s.settle(next)
	return false, false
}

func (s *scanner) wasCut() bool { return errors.Is(s.lines.stop, io.ErrUnexpectedEOF) }

// inflatingZeros reports whether the lines being read come from zeros after a
// tear, which can repeat earlier lines without end.
func (s *scanner) inflatingZeros() bool {
	start, at := s.members.start, s.members.offset()
	if s.beforeZeros(start, at) == at {
		return false
	}
	if s.file.isPipe() {
		return true
	}
	// Text that repeats can compress to zeros too. Only its checksum tells.
	trial := members{compressed: newCompressed()}
	trial.open(s.file.Data, start, s.file.Size, true)
	_, err := io.Copy(io.Discard, &trial)
	return !errors.Is(err, errMemberEnd)
}

// beforeZeros gives where a run of zeros that reaches to end starts. A crash
// leaves such runs, and they would inflate to text that nobody wrote.
func (s *scanner) beforeZeros(start, end int64) int64 {
	// Headers and trailers have a few zeros of their own.
	const shortestRun = 16
	var scratch [4 << 10]byte
	at := end
	for at > start {
		block := scratch[:min(at-start, int64(len(scratch)))]
		if n, _ := s.file.Data.ReadAt(block, at-int64(len(block))); n < len(block) {
			break
		}
		kept := len(bytes.TrimRight(block, "\x00"))
		if at -= int64(len(block) - kept); kept > 0 {
			break
		}
	}
	if end-at < shortestRun {
		return end
	}
	return at
}

// salvage keeps the records before a cut. Bad lines there may be only its effect.
func (s *scanner) salvage() {
	s.rewind(s.complete)
	good := slices.DeleteFunc(s.items[s.verified.kept:], func(item Item) bool { return item.Skip != "" })
	s.kept = s.verified.kept + len(good)
	s.rewind(s.progress)
}

// reportDamage counts the damaged bytes as one line.
func (s *scanner) reportDamage(start, next int64, tainted bool) {
	detail := fmt.Sprintf("from byte %d to the end", s.file.base+start)
	if next >= 0 {
		detail = fmt.Sprintf("bytes %d to %d", s.file.base+start, s.file.base+next)
	}
	if tainted {
		detail += "; entries already taken from these bytes may be wrong"
	}
	s.line++
	s.add(Item{Frame: frame.Frame{Line: s.line}, Skip: skip.DamagedGzip, Detail: detail})
	s.rewind(s.progress)
}
