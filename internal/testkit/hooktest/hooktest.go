// Package hooktest is a webhook for tests, as a transport that opens no socket or as a server's handler.
package hooktest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Request is one that has arrived.
type Request struct {
	At        time.Time
	URL, Body string
	Header    http.Header
}

// Text gives the member "text" of a JSON body.
func (r Request) Text() string { return gjson.Get(r.Body, "text").Str }

// Hook records requests. The zero value answers each with 200.
type Hook struct {
	mu       sync.Mutex
	answer   http.HandlerFunc
	requests []Request
}

// Answer sets how requests are answered from now on; nil is 200.
func (h *Hook) Answer(answer http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

// Status answers with a status, a Retry-After header unless that is empty, and a body.
func Status(status int, retryAfter, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Take gives the requests since it was last called.
func (h *Hook) Take() (requests []Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	requests, h.requests = h.requests, nil
	return requests
}

// Texts is Take, for the texts alone.
func (h *Hook) Texts() (texts []string) {
	for _, r := range h.Take() {
		texts = append(texts, r.Text())
	}
	return texts
}

func (h *Hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	h.mu.Lock()
	h.requests = append(h.requests, Request{time.Now(), r.URL.String(), string(body), r.Header})
	answer := h.answer
	h.mu.Unlock()
	if answer != nil {
		answer(w, r)
	}
}

// RoundTrip serves a request in memory.
func (h *Hook) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}
