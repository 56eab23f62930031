package frame

import "github.com/quotalog/quotalog/internal/input/skim"

// sseData is a Source of the data lines of one SSE event.
type sseData struct {
	text   skim.Source
	unread []byte
	// matched is how much of "data:" the current line starts with, or -1.
	matched int
	afterCR bool
	// inEvent is cleared by the blank line that ends an event.
	inEvent bool
}

// nextEvent passes what is left of the current event, and reports whether more text follows.
func (s *sseData) nextEvent() bool {
	for s.Next() != nil { //nolint:revive // reading is the effect
	}
	s.inEvent = s.fill()
	return s.inEvent
}

func (s *sseData) fill() bool {
	if len(s.unread) == 0 {
		s.unread = s.text.Next()
	}
	return len(s.unread) > 0
}

const dataField = "data:"

func (s *sseData) Next() []byte {
	for s.inEvent && s.fill() {
		b, afterCR := s.unread[0], s.afterCR
		s.afterCR = b == '\r'
		switch {
		case b == '\n' && afterCR:
		case s.matched == 0 && (b == '\n' || b == '\r'):
			s.inEvent = false
		case s.matched >= 0 && s.matched < len(dataField) && b == dataField[s.matched]:
			s.matched++
		default:
			if piece, isData := s.restOfLine(); isData {
				return piece
			}
			continue
		}
		s.unread = s.unread[1:]
	}
	return nil
}

// restOfLine consumes as much of the current line as has arrived.
func (s *sseData) restOfLine() (piece []byte, isData bool) {
	piece, isData = s.unread, s.matched == len(dataField)
	if end := skim.LineEnd(piece); end >= 0 {
		piece, s.matched, s.afterCR = piece[:end+1], 0, piece[end] == '\r'
	} else if !isData {
		s.matched = -1
	}
	s.unread = s.unread[len(piece):]
	return piece, isData
}
