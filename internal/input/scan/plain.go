package scan

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/pipeline/skip"
)

// scanPlain reads an uncompressed file from an offset to its end.
func (s *scanner) scanPlain(from int64) {
	var input io.Reader = &section{s.file.Data, from, s.file.Size}
	if !s.file.Growing {
		// Decoding changes offsets, which only matter while a file is followed.
		input = transform.NewReader(bufio.NewReaderSize(input, len(s.lines.buffer)), unicode.BOMOverride(transform.Nop))
	}
	s.lines.open(input, true)
	s.settle(from)
	for !s.stopped && s.lines.begin() {
		s.readLine()
		if zeros := s.lines.skipZeros(); zeros > 0 {
			s.add(Item{Frame: frame.Frame{Line: s.line}, Skip: skip.ZeroBytes, Detail: fmt.Sprint(zeros, " of them")})
			s.complete = s.progress
		}
		switch {
		case !s.lines.whole && s.file.Growing:
			s.rewind(s.complete)
		case s.lines.whole && !s.selector.Unfinished():
			s.settle(min(from+s.lines.taken, s.file.Size))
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
