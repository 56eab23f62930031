package file

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/quotalog/quotalog/pipeline/skip"
)

// problem is why a path gives nothing at present.
type problem struct {
	err          error
	hidesRecords bool
}

// report notes a path's problem, or with a nil err that it has gone away.
// Following gets over a path that is yet to appear, and over a stray file.
func (r *reader) report(path string, err error) {
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case err == nil:
		delete(r.problems, path)
	case r.run.Follow && missing:
		r.problems[path] = problem{err: fmt.Errorf("%w; waiting for it to appear", err)}
	default:
		r.problems[path] = problem{err, !r.run.Follow || !errors.Is(err, errNoRecords)}
	}
}

// explain words a file system error for the user.
func explain(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w; codex-lb keeps its archive folder at mode 0700 and the files at 0600, "+
			"so run quotalog as codex-lb's user or as root", skip.Printable(path), err)
	}
	return fmt.Errorf("%s: %w", skip.Printable(path), err)
}
