// Package file is the source for archives, application logs and standard
// input. It polls, since many mounts send no file events, and it knows a file by
// its content, since recovery, rotation and compression change names and inodes.
package file

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/quotalog/quotalog/pipeline/source"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// Source is the files behind some paths, merged by time.
type Source struct {
	// Optional names more folders, which may be absent or empty.
	Optional []string
	Focus    Focus

	paths []string
	stdin io.Reader

	// queue is shared by the readers that follow standard input.
	startQueue sync.Once
	queue      *stdinQueue
}

// New gives the source for paths, each a folder of archives, a file or [Stdin].
func New(paths []string, stdin io.Reader) *Source { return &Source{paths: paths, stdin: stdin} }

// Open implements [source.Source].
func (s *Source) Open(ctx context.Context, run source.Run) (source.Reader, error) {
	r := s.newReader(run, marksState.In(run.State))
	switch {
	case !slices.Contains(s.paths, Stdin):
	case run.Follow:
		s.startQueue.Do(func() { s.queue = queueStdin(ctx, s.stdin, newRepeats(r.marks)) })
		r.stdin = s.queue.reader()
	default:
		r.pipe = s.stdin
	}
	return r, nil
}

func (s *Source) newReader(run source.Run, marks *marks) *reader {
	r := &reader{run: run, focus: s.Focus, marks: marks, problems: map[string]problem{}}
	if r.run.Since = cmp.Or(s.Focus.Since, run.Since); marks.Files == nil {
		marks.Files = map[string]*mark{}
	}
	for i, path := range slices.Concat(s.paths, s.Optional) {
		if path != Stdin {
			r.roots = append(r.roots, newRoot(path, i >= len(s.paths)))
		}
	}
	return r
}

// HasArchives reports whether a folder holds archives, or cannot be looked into.
func HasArchives(folder string) bool {
	r := newRoot(folder, true)
	r.list(true)
	return len(r.files) > 0 || r.err != nil
}

// Check says why a path cannot be read, if it is there.
func Check(path string) error {
	if path == Stdin {
		return nil
	}
	r := newRoot(path, true)
	r.list(true)
	return r.err
}
