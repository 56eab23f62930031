package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// errMemberEnd follows the bytes of a member whose checksum is right.
var errMemberEnd = errors.New("end of gzip member")

// members inflates one gzip member after another, and knows their offsets.
type members struct {
	file     section
	buffered *bufio.Reader
	inflater gzip.Reader
	// start is the offset of the member being read.
	start  int64
	inside bool
}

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

func newMembers() *members { return &members{buffered: bufio.NewReaderSize(nil, 64<<10)} }

func (m *members) open(data io.ReaderAt, from, end int64) {
	m.file, m.start, m.inside = section{data, from, end}, from, false
	m.buffered.Reset(&m.file)
}

func (m *members) offset() int64 { return m.file.offset - int64(m.buffered.Buffered()) }

// Read gives errMemberEnd after each member, and io.EOF only between members.
func (m *members) Read(p []byte) (int, error) {
	if !m.inside {
		m.start = m.offset()
		if _, err := m.buffered.Peek(1); err != nil {
			return 0, err
		}
		if err := m.inflater.Reset(m.buffered); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF // the header's file name is cut short
		} else if err != nil {
			return 0, err
		}
		m.inflater.Multistream(false)
		m.inside = true
	}
	n, err := m.inflater.Read(p)
	if errors.Is(err, io.EOF) {
		m.inside, err = false, errMemberEnd
	}
	return n, err
}

var magic = []byte{0x1f, 0x8b, 8}

// find gives the offset of the first sound member that starts in [from, to), or -1.
func (m *members) find(data io.ReaderAt, from, to, end int64, scratch []byte) int64 {
	var window [4 << 10]byte
	for file := (section{data, from, end}); file.offset < to; {
		base := file.offset
		n, err := io.ReadAtLeast(&file, window[:], len(magic))
		for i := 0; ; i++ {
			at := bytes.Index(window[i:n], magic)
			if i += at; at < 0 || base+int64(i) >= to {
				break
			}
			if m.open(data, base+int64(i), end); m.sound(scratch) {
				return base + int64(i)
			}
		}
		if err != nil {
			break
		}
		file.offset -= int64(len(magic) - 1)
	}
	return -1
}

// sound reports whether the next member inflates with the right checksum. A
// large one passes on its first megabyte, which chance cannot produce.
func (m *members) sound(scratch []byte) bool {
	for total := 0; total < 1<<20; {
		n, err := m.Read(scratch)
		if err != nil {
			return errors.Is(err, errMemberEnd)
		}
		total += n
	}
	return true
}
