// Package api is tail's read-only HTTP interface, and the client that status
// and next reach it with.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/dskit/services"

	"github.com/quotalog/quotalog/internal/daemon"
	"github.com/quotalog/quotalog/internal/entry"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages/pool"
)

// snapshotPath serves quotalog's own commands. Its shape is no promise to other programs.
const snapshotPath = "/internal/snapshot"

type snapshotAnswer struct {
	pool.Snapshot
	Unreadable []string `json:"unreadable,omitempty"`
}

// Listen opens an address. One with no host, such as ":9464", is on loopback.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--http.listen: %w", err)
	}
	return listener, nil
}

// Service serves handler until it is stopped.
func Service(listener net.Listener, handler http.Handler) services.Service {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ConnState: new(connections).note,
	}
	return services.NewBasicService(nil, func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}, nil).WithName("http")
}

// Handler answers from the latest view.
func Handler(view func() daemon.View, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, needsAll bool, answer func(http.ResponseWriter, *http.Request, *daemon.View)) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			switch v := view(); {
			case !v.Ready:
				unavailable(w, 5, problem{ErrNotReady.Error()})
			case needsAll && len(v.Unreadable) > 0: // what cannot be read could hold the very block that matters
				unavailable(w, 5, problem{strings.Join(v.Unreadable, "; ")})
			default:
				answer(w, r, &v)
			}
		})
	}
	handle("/ready", true, func(w http.ResponseWriter, _ *http.Request, _ *daemon.View) { _, _ = fmt.Fprintln(w, "ready") })
	handle("/api/v1/status", false, status)
	handle("/api/v1/next", true, next)
	handle(snapshotPath, false, func(w http.ResponseWriter, _ *http.Request, v *daemon.View) {
		reply(w, http.StatusOK, snapshotAnswer{v.Snapshot, v.Unreadable})
	})
	mux.Handle("GET /metrics", metrics)
	return mux
}

// ErrNotReady is the answer of a tail that has only just started.
var ErrNotReady = errors.New("quotalog is still reading its backlog")

type problem struct {
	Error string `json:"error"`
}

func status(w http.ResponseWriter, r *http.Request, v *daemon.View) {
	s := &v.Snapshot
	var out bytes.Buffer
	lines := pipeline.JSON(&out)
	out.WriteString(`{"states":[`)
	for i := range s.Rows {
		if i > 0 {
			out.WriteByte(',')
		}
		_ = lines.Handle(r.Context(), entry.OfRow(s.Time, &s.Rows[i])) // a buffer takes every write
	}
	out.WriteString(`],"pool":`)
	_ = lines.Handle(r.Context(), entry.OfPool(s))
	if len(v.Unreadable) > 0 {
		out.WriteString(`,"unreadable":`)
		_ = json.NewEncoder(&out).Encode(v.Unreadable)
	}
	out.WriteString("}\n")
	begin(w, http.StatusOK)
	_, _ = out.WriteTo(w)
}

func next(w http.ResponseWriter, r *http.Request, v *daemon.View) {
	s := &v.Snapshot
	row, code := s.Next(r.URL.Query().Get("model")), http.StatusOK
	if row == nil {
		unavailable(w, unknownWait, problem{"no account is known for this model"})
		return
	}
	if !row.Available() {
		wait := int64(unknownWait)
		if row.ReturnsAt != 0 {
			wait = max(row.ReturnsAt-s.Time.Unix(), 1)
		}
		w.Header().Set("Retry-After", strconv.FormatInt(wait, 10))
		code = http.StatusServiceUnavailable
	}
	begin(w, code)
	_ = pipeline.JSON(w).Handle(r.Context(), entry.OfRow(s.Time, row))
}

// unknownWait is the Retry-After, in seconds, when nobody knows when an account returns.
const unknownWait = 60

func unavailable(w http.ResponseWriter, seconds int, p problem) {
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	reply(w, http.StatusServiceUnavailable, p)
}

func reply(w http.ResponseWriter, code int, body any) {
	begin(w, code)
	_ = json.NewEncoder(w).Encode(body) // a client that has left needs no answer
}

func begin(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(code)
}
