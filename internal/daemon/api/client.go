package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/pool"
)

// maxSnapshot is several times what the largest pool needs.
const maxSnapshot = 256 << 20

// Fetch asks a running tail for its view of the pool. If that cannot read a
// part of its input, Fetch gives both the view and an error.
func Fetch(ctx context.Context, server string) (*pool.Snapshot, error) {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Host == "" {
		return nil, errors.New("--server must look like http://localhost:9464")
	}
	s, err := fetch(ctx, u.JoinPath(snapshotPath))
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // the URL may hold a secret
	}
	if err != nil {
		return nil, fmt.Errorf("cannot ask the quotalog at %s: %w", u.Host, err)
	}
	var errs []error
	for _, text := range s.Unreadable {
		errs = append(errs, fmt.Errorf("the quotalog at %s cannot read %s", u.Host, skip.Printable(text)))
	}
	return &s.Snapshot, errors.Join(errs...)
}

func fetch(ctx context.Context, u *url.URL) (s snapshotAnswer, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return s, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return s, err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusServiceUnavailable:
		return s, ErrNotReady
	case response.StatusCode != http.StatusOK:
		return s, fmt.Errorf("it answered %d; give the address of tail's --http.listen", response.StatusCode)
	case json.NewDecoder(io.LimitReader(response.Body, maxSnapshot)).Decode(&s) != nil, s.Time.IsZero(), !printable(&s.Snapshot):
		return s, errors.New("the answer is not quotalog's; give the address of tail's --http.listen")
	}
	return s, nil
}

// printable reports whether every string in s is one that a tail could have sent.
func printable(s *pool.Snapshot) bool {
	for _, r := range s.Rows {
		text := r.Account + r.Seat + r.Name + r.Plan + r.Family + string(r.State)
		if r.Block != nil {
			text += r.Block.Reason + r.Block.Window
		}
		for _, w := range r.Windows {
			text += w.Kind + w.Name
		}
		if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return false
		}
	}
	return true
}
