package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
)

// section reads part of a file in order.
type section struct {
	data        io.ReaderAt
	offset, end int64
}

func (s *section) Read(p []byte) (int, error) {
	if s.offset >= s.end {
		return 0, io.EOF
	}
	n, err := s.data.ReadAt(p[:min(int64(len(p)), s.end-s.offset)], s.offset)
	s.offset += int64(n)
	return n, err
}

// One read of the inflater gives 32 KiB at most, for which no compressor writes
// anywhere near margin bytes.
const margin, windowSize = 96 << 10, 256 << 10

// compressed feeds the inflater. That is faster on bytes in memory, so the input
// is read ahead into a window. A search need not be, and the latest bytes of a
// pipe cannot be: they are read on demand.
type compressed struct {
	file  section
	ahead bool

	window   []byte
	inWindow bytes.Reader
	onDemand *bufio.Reader
}

func newCompressed() compressed {
	return compressed{window: make([]byte, 0, windowSize), onDemand: bufio.NewReaderSize(nil, 8<<10)}
}

func (c *compressed) reset(file section, ahead bool) {
	c.file, c.ahead, c.window = file, ahead, c.window[:0]
	c.inWindow.Reset(nil)
	c.onDemand.Reset(&c.file)
}

func (c *compressed) reader() flate.Reader {
	if c.ahead {
		return &c.inWindow
	}
	return c.onDemand
}

// held counts the bytes that were read from the file and not inflated yet.
func (c *compressed) held() int { return c.inWindow.Len() + c.onDemand.Buffered() }

func (c *compressed) offset() int64 { return c.file.offset - int64(c.held()) }

// topUp must come before each read of the inflater.
func (c *compressed) topUp() error {
	left := c.inWindow.Len()
	if !c.ahead || left >= margin || c.file.offset >= c.file.end {
		return nil
	}
	copy(c.window, c.window[len(c.window)-left:])
	n, err := io.ReadAtLeast(&c.file, c.window[left:windowSize], margin-left)
	c.window = c.window[:left+n]
	c.inWindow.Reset(c.window)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		c.file.end = c.file.offset
		return nil
	}
	return err
}

// more gives nil if there is another byte, and else io.EOF or the file's error.
func (c *compressed) more() (err error) {
	if c.held() == 0 {
		if c.ahead {
			return io.EOF
		}
		_, err = c.onDemand.Peek(1)
	}
	return err
}
