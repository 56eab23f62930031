// Package lokitest gives tests a Loki: a fake that decodes the real wire
// format, or the real program where it is installed.
package lokitest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/grafana/loki/pkg/push"
	"github.com/klauspost/compress/snappy"
)

// Push is one request to the fake.
type Push struct {
	push.PushRequest
	Path   string
	Header http.Header
}

// Fake stores the pushes that it answers with 204. It allows no query, unless told to.
type Fake struct {
	*httptest.Server
	mu     sync.Mutex
	answer func(Push) (status int, body string)
	stored []Push
	// newest has each stream's newest time, once entries behind it are refused.
	newest map[string]time.Time
	// shown is how many of the stored pushes a query sees; -1 allows none.
	shown   int
	queries int
}

// NewFake starts a fake on loopback, until the test ends.
func NewFake(t testing.TB) *Fake {
	t.Helper()
	f := &Fake{shown: -1}
	f.Server = httptest.NewServer(f)
	t.Cleanup(f.Close)
	return f
}

// Answer sets how pushes are answered. Nil accepts them all.
func (f *Fake) Answer(answer func(Push) (status int, body string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answer = answer
}

// Stored gives the pushes that were accepted.
func (f *Fake) Stored() []Push {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.stored)
}

// Lines gives the lines of those pushes, repeats included.
func (f *Fake) Lines() (lines []string) {
	for _, p := range f.Stored() {
		for _, s := range p.Streams {
			for _, e := range s.Entries {
				lines = append(lines, e.Line)
			}
		}
	}
	return lines
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		f.query(w, r)
		return
	}
	p := Push{Path: r.URL.Path, Header: r.Header}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		body, err = snappy.DecodeStrict(nil, body)
	}
	if err != nil || p.Unmarshal(body) != nil || r.Header.Get("Content-Type") != "application/x-protobuf" {
		http.Error(w, "not a push request", http.StatusBadRequest)
		return
	}
	f.mu.Lock()
	answer := f.answer
	f.mu.Unlock()
	if answer != nil {
		if status, text := answer(p); status != http.StatusNoContent {
			http.Error(w, text, status)
			return
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	refusal := f.dropBehind(&p)
	f.stored = append(f.stored, p)
	if refusal != "" {
		http.Error(w, refusal, http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
