package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
)

// diskRead ties a stream to its file and that file's mark.
type diskRead struct {
	file *file
	// info is the file's state when the pass began.
	info *status
	// handle is the stream's own, unless it is the one that the file keeps open.
	handle  *os.File
	content scan.File
	// mark is nil until the first record says which file this is.
	mark        *mark
	fingerprint string
	// abandoned marks a file that its path no longer leads to.
	abandoned bool
}

// streamOf prepares to read f as of info or, with none, to the end of its abandoned handle.
func (r *reader) streamOf(f *file, info *status) *stream {
	d := &diskRead{file: f, info: info, abandoned: info == nil}
	if d.abandoned {
		d.handle, f.handle = f.handle, nil
	}
	s := &stream{name: f.path, input: f.root.name, earliest: f.earliest(), cursor: &cursor{}, disk: d}
	known := r.marks.Files[f.key]
	if known != nil && s.earliest.IsZero() {
		s.earliest = known.Newest
	}
	s.open = func(ctx context.Context) (_ batches, err error) {
		if err := d.open(r.run.Follow); err != nil {
			return nil, err
		}
		if d.info.regular {
			p := r.partOf(ctx, f, d.content)
			d.content = d.content.Part(p.From, cmp.Or(p.To, d.info.size))
			r.totals.Size -= d.info.size - d.content.Size
		}
		if known != nil && known.Offset > 0 && d.content.Holds(known.Position) && !r.pass.reads(known) {
			d.mark, d.fingerprint, s.cursor = known, fingerprintIn(f.key), &known.cursor
			known.Size = 0
		}
		return scan.Start(ctx, d.content, s.cursor.Position), nil
	}
	return s
}

func (d *diskRead) open(growing bool) (err error) {
	if d.abandoned {
		d.info, err = statusOf(d.handle.Stat())
	} else if d.handle = d.file.handle; d.file.abandoned(d.info) {
		err = errReplaced
	} else if d.handle == nil {
		d.handle, err = openSame(d.file.path, d.info)
	}
	switch {
	case err != nil:
	case d.info.regular:
		d.content = scan.File{Name: d.file.path, Data: d.handle, Size: d.info.size, Growing: growing}
	default:
		d.content = scan.Pipe(d.file.path, d.handle)
	}
	return err
}

func (d *diskRead) close() {
	if d.handle != nil && d.handle != d.file.handle {
		_ = d.handle.Close()
	}
	d.handle = nil
}

// finish notes what was read, so that the file is left alone until it changes.
func (d *diskRead) finish(err error) {
	switch f := d.file; {
	case d.abandoned:
		f.key, f.read = "", nil
	case err == nil, errors.Is(err, errNoRecords):
		f.read = d.info
		if d.mark != nil {
			d.mark.Size, d.mark.Modified = d.info.size, d.info.modified
		}
	case !errors.Is(err, errReplaced):
		f.release()
	}
}

// firstTime lets a file that is not named after an hour stay closed until its turn.
func (s *stream) firstTime(ctx context.Context) time.Time {
	if s.disk == nil || s.disk.abandoned || !s.disk.info.regular {
		return time.Time{}
	}
	handle, err := os.Open(s.name)
	if err != nil {
		return time.Time{} // reading it says why
	}
	defer func() { _ = handle.Close() }()
	if item := scan.First(ctx, scan.File{Name: s.name, Data: handle, Size: min(s.disk.info.size, 8<<20)}); item != nil {
		return item.Time
	}
	return time.Time{}
}

// identify finds the stream's mark, once a batch shows which file this is. It
// reports false if another stream is reading the same records, and goes first.
func (r *reader) identify(ctx context.Context, s *stream) bool {
	d := s.disk
	if d.fingerprint != "" || !d.info.regular {
		return true
	}
	if d.fingerprint = r.marks.fingerprint(d, s.batch.Items); d.fingerprint == "" && (d.mark != nil || !s.batch.AtEnd) {
		return true
	}
	if slices.ContainsFunc(r.pass.active, func(other *stream) bool { return other != s && s.isTwinOf(other) }) {
		return false
	}
	key := markKey(d.file.name, d.fingerprint)
	m := r.marks.Files[key]
	if m == nil {
		m = &mark{cursor: *s.cursor}
		if original := r.originalOf(d); original != nil {
			m.cursor = original.cursor
		}
		r.marks.add(key, m)
	} else if r.pass.reads(m) {
		return false
	}
	d.mark, d.file.key, m.Size = m, key, 0
	if !d.content.Holds(m.Position) {
		m.Position = scan.Position{} // the same records in other bytes: the cursor passes over those it has seen
	} else if m.Offset > s.cursor.Offset {
		s.batches.Close()
		s.batches = scan.Start(ctx, d.content, m.Position)
		s.batch = s.batches.Next()
	}
	s.use(&m.cursor)
	return true
}

// reads reports whether an open stream has the mark.
func (m *merge) reads(mark *mark) bool {
	opened := slices.Concat(m.active, m.waiting[:min(len(m.waiting), openAhead())])
	return slices.ContainsFunc(opened, func(s *stream) bool { return s.disk != nil && s.disk.mark == mark })
}

// isTwinOf reports whether two streams read copies of one file.
func (s *stream) isTwinOf(other *stream) bool {
	a, b := s.disk, other.disk
	return b != nil && a.fingerprint != "" && a.fingerprint == b.fingerprint &&
		(sameButForGzip(a.file.name, b.file.name) || other.batch.Safe.Offset > 0 && a.content.Holds(other.batch.Safe))
}

// originalOf gives the mark of the file that d's was renamed, compressed or
// copied from, or nil. A first record alone is no proof: two replicas' logs can
// start with the same line.
func (r *reader) originalOf(d *diskRead) (original *mark) {
	for _, key := range r.marks.withFingerprint(d.fingerprint) {
		m, name := r.marks.Files[key], nameIn(key)
		_, err := os.Stat(name)
		moved := !m.IsLog && errors.Is(err, fs.ErrNotExist)
		same := moved || sameButForGzip(name, d.file.name) || m.Offset > 0 && d.content.Holds(m.Position)
		if same && (original == nil || m.Done > original.Done) {
			original = m
		}
	}
	return original
}

func sameButForGzip(a, b string) bool {
	return strings.TrimSuffix(a, ".gz") == strings.TrimSuffix(b, ".gz")
}
