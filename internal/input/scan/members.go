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
	// given counts the bytes that the member has inflated to so far.
	given int64
	// pipe is set if the input is one, and is to be read ahead where it can be.
	pipe *pipeView
}

func (m *members) open(data io.ReaderAt, from, end int64, ahead bool) {
	m.start, m.inside = from, false
	m.reset(section{data, from, end}, ahead)
	if m.pipe, _ = data.(*pipeView); !ahead {
		m.pipe = nil
	}
}

// Read gives errMemberEnd after each member, and io.EOF only between members.
func (m *members) Read(p []byte) (int, error) {
	if m.pipe != nil && (!m.ahead || m.held() < margin) {
		if err := m.keepUpWithPipe(); err != nil {
			return 0, err
		}
	}
	if err := m.topUp(); err != nil {
		return 0, err
	}
	if !m.inside {
		if err := m.enter(); err != nil {
			return 0, err
		}
	}
	n, err := m.inflater.Read(p)
	if m.given += int64(n); errors.Is(err, io.EOF) {
		m.inside, err = false, errMemberEnd
	}
	return n, err
}

// enter reads a member's header.
func (m *members) enter() error {
	m.start, m.given = m.offset(), 0
	if err := m.more(); err != nil {
		return err
	}
	if err := m.inflater.Reset(m.reader()); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF // the header's file name is cut short
	} else if err != nil {
		return err
	}
	m.inflater.Multistream(false)
	m.inside = true
	return nil
}

// keepUpWithPipe reads ahead only as long as that needs no waiting for the
// writer. The inflater cannot change its reader within a member, so it starts
// that one again, unless its start is no longer in the pipe's window.
func (m *members) keepUpWithPipe() error {
	at, given := m.offset(), m.given
	if m.inside && (!m.ahead || at-m.start > pipeRewind) {
		return nil
	}
	ahead := m.pipe.hasArrived(min(at+margin, m.file.end))
	if ahead == m.ahead {
		return nil
	}
	if !m.inside {
		m.reset(section{m.pipe, at, m.file.end}, ahead)
		return nil
	}
	m.reset(section{m.pipe, m.start, m.file.end}, false)
	err := m.enter()
	if err == nil {
		m.given, err = io.CopyN(io.Discard, &m.inflater, given)
	}
	return err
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
