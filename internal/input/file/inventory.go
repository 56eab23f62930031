package file

import (
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/state"
)

var inventoryState = state.Declare[map[string]version]("inventory", 1)

// version tells one content of a file from another.
type version struct {
	Inode   uint64 `json:"inode"`
	Size    int64  `json:"size"`
	Changed int64  `json:"changed"`
	// End is a checksum of the last bytes, or 0 if what is appended could change how they read.
	End uint32 `json:"end"`
	// Part is what the run reads of it.
	Part part `json:"part,omitzero"`
}

// ErrNotRepeatable marks a source that a second run could not read in the same way.
var ErrNotRepeatable = errors.New("not every input is a readable file")

// Compare reports whether the files that the state has begun to read are still wanted, and
// have at most grown since the last Compare on it. A run that goes on from the
// state then reads the very files that one from an empty state would.
func (s *Source) Compare(ctx context.Context, run source.Run) (onlyGrown bool, err error) {
	r := s.newReader(run, &marks{})
	if r.listIfDue(time.Now()); len(r.problems) > 0 || slices.Contains(s.paths, Stdin) {
		return false, ErrNotRepeatable
	}
	saved := marksState.In(run.State)
	saved.Cutoff = r.marks.Cutoff
	inventory := inventoryState.In(run.State)
	before, kept := *inventory, 0
	saved.dropUnread(before)
	*inventory = make(map[string]version, len(r.files))
	for _, f := range r.files {
		key := f.name + strings.TrimPrefix(filepath.Base(f.path), filepath.Base(f.name))
		old, known := before[key]
		now, grown, err := r.versionOf(ctx, f, old)
		if err != nil {
			return false, ErrNotRepeatable
		}
		if (*inventory)[key] = now; known && grown {
			kept++
		}
	}
	return kept == len(before) && !saved.readEarly(run.LogTime), nil
}

// dropUnread takes the hours of which nothing was read out of an inventory.
func (m *marks) dropUnread(inventory map[string]version) {
	begun := map[time.Time]bool{{}: true}
	for key, mark := range m.Files {
		if mark.Done > 0 || mark.Offset > 0 || mark.Size > 0 {
			begun[hourOf(nameIn(key))] = true
		}
	}
	maps.DeleteFunc(inventory, func(name string, _ version) bool { return !begun[hourOf(name)] })
}

// readEarly reports whether a file was read although log time has not reached
// its hour. Its records are older than its name, and a new file could go before it.
func (m *marks) readEarly(logTime time.Time) bool {
	for key, mark := range m.Files {
		if f := (file{hour: hourOf(nameIn(key))}); !mark.Newest.IsZero() && f.earliest().After(logTime) {
			return true
		}
	}
	return false
}

// versionOf also reports whether what is read of the file is as before, or that with more at its end.
func (r *reader) versionOf(ctx context.Context, f *file, old version) (now version, grown bool, err error) {
	var info unix.Stat_t
	if err := unix.Stat(f.path, &info); err != nil || info.Mode&unix.S_IFMT != unix.S_IFREG {
		return now, false, ErrNotRepeatable
	}
	// Unlike the time of modification, this one cannot be set back, and covers permissions.
	if now = (version{info.Ino, info.Size, info.Ctim.Nano(), old.End, part{}}); now == old && !r.focus.narrows(f) {
		return now, true, nil
	}
	handle, err := os.Open(f.path)
	if err != nil {
		return now, false, err
	}
	defer func() { _ = handle.Close() }()
	now.End, now.Part = endOf(handle, now.Size), r.partOf(ctx, f, scan.File{Name: f.path, Data: handle, Size: now.Size})
	grown = now.Inode == old.Inode && now.Size > old.Size && old.End != 0 && endOf(handle, old.Size) == old.End
	return now, now == old || grown && now.Part == old.Part, nil
}

func endOf(f *os.File, size int64) uint32 {
	first, last := make([]byte, 1), make([]byte, min(size, 4<<10))
	_, _ = f.ReadAt(first, 0)
	_, _ = f.ReadAt(last, size-int64(len(last)))
	const gzipMagic = 0x1f
	if size > 0 && first[0] != gzipMagic && (first[0] >= utf8.RuneSelf || last[len(last)-1] != '\n') {
		return 0 // a line is unfinished, or a byte order mark shifts the offsets
	}
	return crc32.ChecksumIEEE(last) | 1
}
