package scan

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// scanPlain reads an uncompressed file from an offset to its end.
func (s *scanner) scanPlain(from int64) {
	var input io.Reader = &section{s.file.Data, from, s.file.Size}
	if !s.file.Growing {
		// Decoding changes offsets, which only matter while a file is followed.
		input = transform.NewReader(bufio.NewReaderSize(input, len(s.lines.buffer)), unicode.BOMOverride(transform.Nop))
	}
	s.lines.open(input)
	s.settle(from)
	for !s.stopped && s.lines.begin() {
		if s.readLine(); s.lines.whole {
			s.settle(min(from+s.lines.taken, s.file.Size))
		} else if s.file.Growing {
			s.rewind(s.complete)
		}
		if s.flushDue(len(s.lines.unread) == 0) {
			s.flush(Batch{})
		}
	}
	last := Batch{AtEnd: true, endsChunk: true}
	if !errors.Is(s.lines.stop, io.EOF) {
		last.Err = s.lines.stop
	}
	s.flush(last)
}
