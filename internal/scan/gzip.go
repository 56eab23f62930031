package scan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/quotalog/quotalog/internal/frame"
	"github.com/quotalog/quotalog/internal/skip"
)

// scanGzip reads members from the one at from, until one ends with a whole
// line at or past to.
func (s *scanner) scanGzip(from, to int64) {
	s.resume(from, s.file.Size)
	s.settle(from)
	last := Batch{endsChunk: true}
	for !s.stopped && !last.AtEnd && s.safe.Offset < to {
		released := s.readMember()
		var unreadable *fs.PathError
		switch err := s.lines.stop; {
		case errors.Is(err, errMemberEnd):
			s.lines.stop = nil
			if s.settle(s.members.offset()); s.flushDue(s.members.buffered.Buffered() == 0) {
				s.flush(Batch{})
			}
		case errors.Is(err, io.EOF):
			if last.AtEnd = true; s.file.Growing {
				s.rewind(s.complete)
			}
		case errors.As(err, &unreadable):
			s.rewind(s.verified)
			last.AtEnd, last.Err = true, err
		default:
			last.AtEnd, last.Unfinished = s.readPastDamage(released)
		}
	}
	s.flush(last)
}

func (s *scanner) resume(from, end int64) {
	s.members.open(s.file.Data, from, end)
	s.lines.open(s.members)
}

// readMember reads lines until the input stops. It reports whether the member
// was so large that items had to go out before its checksum.
func (s *scanner) readMember() (released bool) {
	for !s.stopped && s.lines.begin() {
		if s.readLine(); s.weight >= unverifiedWeight && s.lines.whole {
			released = released || s.weight-s.verified.weight > unverifiedWeight/2
			s.flush(Batch{})
		}
	}
	return released
}

// readPastDamage deals with a member that did not inflate. One that is merely
// cut short has true lines up to the cut; after any other error none can be trusted.
func (s *scanner) readPastDamage(released bool) (atEnd, unfinished bool) {
	start, cut := s.members.start, errors.Is(s.lines.stop, io.ErrUnexpectedEOF)
	from := start + 1
	if s.file.isPipe() {
		from = max(from, s.members.offset()-pipeRewind)
	}
	next := s.members.find(s.file.Data, from, s.file.Size, s.file.Size, s.lines.buffer)
	if next >= 0 && !released {
		// The inflater ran on into the next member, so read this one again alone.
		s.rewind(s.verified)
		s.resume(start, next)
		released = s.readMember()
		cut = errors.Is(s.lines.stop, io.ErrUnexpectedEOF)
	}
	if cut {
		s.salvage()
	} else {
		s.rewind(s.verified)
	}
	if next < 0 && cut {
		return true, true
	}

	detail := fmt.Sprintf("from byte %d to the end", start)
	if next >= 0 {
		detail = fmt.Sprintf("bytes %d to %d", start, next)
	}
	if released && !cut {
		detail += "; entries already taken from these bytes may be wrong"
	}
	s.line++
	s.add(Item{Frame: frame.Frame{Line: s.line}, Skip: skip.DamagedGzip, Detail: detail})
	s.rewind(s.progress)
	if next < 0 {
		return true, false
	}
	s.resume(next, s.file.Size)
	s.settle(next)
	return false, false
}

// salvage keeps the records before a cut. Bad lines there may be only its effect.
func (s *scanner) salvage() {
	s.rewind(s.complete)
	good := slices.DeleteFunc(s.items[s.verified.kept:], func(item Item) bool { return item.Skip != "" })
	s.kept = s.verified.kept + len(good)
	s.rewind(s.progress)
}
