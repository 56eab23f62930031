package scan

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// errMemberEnd follows the bytes of a member whose checksum is right.
var errMemberEnd = errors.New("end of gzip member")

// members inflates one gzip member after another, and knows their offsets.
type members struct {
	compressed
	inflater gzip.Reader
	// start is the offset of the member being read.
	start  int64
	inside bool
}

func (m *members) open(data io.ReaderAt, from, end int64, ahead bool) {
	m.start, m.inside = from, false
	m.reset(section{data, from, end}, ahead)
}

// Read gives errMemberEnd after each member, and io.EOF only between members.
func (m *members) Read(p []byte) (int, error) {
	if err := m.topUp(); err != nil {
		return 0, err
	}
	if !m.inside {
		m.start = m.offset()
		if err := m.more(); err != nil {
			return 0, err
		}
		if err := m.inflater.Reset(m.reader()); errors.Is(err, io.EOF) {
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
			if m.open(data, base+int64(i), end, false); m.sound(scratch) {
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
