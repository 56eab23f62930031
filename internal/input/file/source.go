// Package file is the source for archives, application logs and standard
// input. It polls, since many mounts send no file events, and it knows a file by
// its content, since recovery, rotation and compression change names and inodes.
package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/quotalog/quotalog/pipeline/source"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// Source is the files behind some paths, merged by time.
type Source struct {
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
	r := &reader{run: run, marks: marksState.In(run.State), problems: map[string]problem{}}
	if r.marks.Files == nil {
		r.marks.Files = map[string]*mark{}
	}
	for _, path := range s.paths {
		if path != Stdin {
			r.roots = append(r.roots, newRoot(path))
		}
	}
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

// Check says why a path cannot be read, if it is there.
func Check(path string) error {
	if path == Stdin {
		return nil
	}
	r := newRoot(path)
	if r.list(true); errors.Is(r.err, fs.ErrNotExist) {
		return nil
	}
	return r.err
}
