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
		s.readMember()
		var unreadable *fs.PathError
		switch err := s.lines.stop; {
		case errors.Is(err, errMemberEnd):
			s.lines.stop = nil
			if s.settle(s.members.offset()); s.flushDue(s.members.held() == 0) {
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
			last.AtEnd, last.Unfinished = s.readPastDamage()
		}
	}
	s.flush(last)
}

func (s *scanner) resume(from, end int64) {
	s.members.open(s.file.Data, from, end, true)
	s.lines.open(s.members, false)
}

// readMember reads lines until the input stops.
func (s *scanner) readMember() {
	for s.released = false; !s.stopped && s.lines.begin(); {
		s.readLine()
	}
}
