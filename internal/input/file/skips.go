package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/pipeline/skip"
)

// errNoRecords marks a file in which no line could be understood.
var errNoRecords = errors.New("no line is a record of a codex-lb archive or log, or a Codex event")

// heldSkip is a skip that waits for its file's first record, since a file with
// none gets one message instead. Past the first hundred, skips share a place.
type heldSkip struct {
	skip.Notice
	times int64
}

func (s *stream) isUnderstood() bool { return s.hasRecords || !s.cursor.Newest.IsZero() }

func (r *reader) skip(s *stream, n skip.Notice) {
	const ownPlaces = 100
	if !s.isUnderstood() {
		shared := s.held[min(len(s.held), ownPlaces):]
		if i := slices.IndexFunc(shared, func(h heldSkip) bool { return h.Reason == n.Reason }); i >= 0 {
			shared[i].times++
		} else {
			s.held = append(s.held, heldSkip{n, 1})
		}
		return
	}
	if s.cursor.IsLog && n.Reason == skip.NotARecord {
		n.Reason = skip.UnplacedLine
	}
	r.run.OnSkip(n)
}

// releaseSkips reports the skips that were held, once the file is understood.
func (r *reader) releaseSkips(s *stream) {
	if !s.isUnderstood() {
		return
	}
	for _, h := range s.held {
		for range h.times {
			r.skip(s, h.Notice)
		}
	}
	s.held = nil
}

// giveUp says why nothing in a file was understood.
func (r *reader) giveUp(s *stream) error {
	if r.run.Follow { // it may be a log's banner, with records yet to come
		for _, h := range s.held {
			for h.Reason = skip.UnplacedLine; h.times > 0; h.times-- {
				r.run.OnSkip(h.Notice)
			}
		}
	}
	// The oldest rollout files are known only by their names.
	if strings.HasPrefix(filepath.Base(s.name), "rollout-") || slices.ContainsFunc(s.held, func(h heldSkip) bool { return h.Reason == skip.CodexRollout }) {
		return fmt.Errorf("%w; this is a session that the Codex CLI saved (a rollout file), which quotalog does not read", errNoRecords)
	}
	first := s.held[0].Notice
	if first.File = ""; first.Reason == skip.NotARecord {
		return errNoRecords
	}
	return fmt.Errorf("%w; at line %d, %s", errNoRecords, first.Line, first)
}
