package scan

import (
	"errors"
	"io"
	"io/fs"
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
