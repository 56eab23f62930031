package e2e

import (
	"flag"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/lokitest"
)

var (
	kills     = flag.Int("kills", 12, "how often the fault test kills tail; 200 is the long form")
	seed      = flag.Uint64("seed", 1, "the fault test's seed")
	smallDisk = flag.String("small-disk", "", "a small file system that the fault test may fill; without one it limits the size of files")
)

func TestFaults(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	want := suffer(t, h, h.loki.URL, func(int) {})
	got := events(h.loki.Lines())
	t.Logf("%d were repeated", len(got)-len(want))
	assert.Equal(t, want, slices.Compact(got))
}

func TestFaultsOnARealLoki(t *testing.T) {
	t.Parallel()
	loki := lokitest.StartReal(t)
	want := suffer(t, newHost(t), loki.URL, func(kill int) {
		switch kill {
		case *kills / 2:
			loki.Kill()
		case *kills/2 + 3:
			loki.Start(t)
		}
	})
	var stored func(from time.Time, span time.Duration) []string
	stored = func(from time.Time, span time.Duration) []string {
		lines := loki.Lines(t, `{service_name="quotalog", codexlb_event!~"state|pool"}`, from, from.Add(span))
		if len(lines) < 5000 {
			return lines
		}
		return append(stored(from, span/2), stored(from.Add(span/2), span/2)...)
	}
	// Loki itself has to fold the repeats.
	assert.Equal(t, want, events(stored(time.Now().Add(-3*time.Hour), 4*time.Hour)))
}

// events gives the lines that are no heartbeats, sorted.
func events(lines []string) []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"level":"DEBUG"`) })))
}

type fault int

const (
	none fault = iota
	lokiFlaky
	lokiGone
	diskFull
)

// suffer runs tail through every fault, with a call before each kill, and lets
// it recover. It gives the events of a clean replay.
func suffer(t *testing.T, h *host, lokiURL string, beforeKill func(kill int)) []string {
	t.Helper()
	rng := rand.New(rand.NewPCG(*seed, 0))
	w := &writer{host: h, rng: rand.New(rand.NewPCG(*seed, 1)), files: map[string][][]byte{}}
	w.writeHistory(time.Now().Add(-2 * time.Hour))
	network := newNetwork(t, lokiURL)
	if *smallDisk != "" {
		h.state = filepath.Join(*smallDisk, t.Name())
		t.Cleanup(func() { _ = os.RemoveAll(h.state) })
	}

	for kill := range *kills {
		fault := []fault{lokiFlaky, none, diskFull, lokiFlaky, lokiGone, none}[kill%6]
		network.set(fault)
		p, free := h.tail("--loki.url", network.URL), func() {}
		if fault == diskFull {
			free = fillDisk(t, p, h.state)
		}
		if p.start(); kill == 2 {
			p.says("cannot save .* delivery goes on")
		}
		beforeKill(kill)
		// Most lives are short, and some last for several checkpoints.
		life := time.Duration(rng.ExpFloat64() * float64(500*time.Millisecond))
		time.AfterFunc(life, func() { _ = p.Process.Kill() })
		if kill%10 == 1 {
			w.blockBriefly()
		}
		for crash := kill%7 == 5; p.running() || crash; crash = false {
			w.write(crash)
		}
		require.Equal(t, -1, p.exit(), "it ended by itself")
		require.NotRegexp(t, "damaged|skipped", p.stderr.String())
		free()
	}

	network.set(none)
	time.Sleep(time.Until(w.quietAt))
	w.write(false)
	last := h.tail("--loki.url", network.URL).start()
	last.says("caught up")
	last.stop()
	replay := h.command("replay", "--format", "json", h.archive).start()
	require.Zero(t, replay.exit())
	want := events(strings.Split(strings.TrimSpace(replay.stdout.String()), "\n"))
	for _, text := range []string{`"refusal"`, `"error"`, `"quota"`, `"blocked"`, `"early"`, `"reset"`} {
		require.Contains(t, replay.stdout.String(), text)
	}
	t.Logf("%d kills, %d turns, %d event entries", *kills, w.turns, len(want))
	return want
}

// fillDisk leaves no room for the state that p will save, until free is called.
func fillDisk(t *testing.T, p *process, state string) (free func()) {
	t.Helper()
	if *smallDisk == "" {
		p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1 && exec "$@"`, "sh"}, p.Args...)
		return func() {}
	}
	require.NoError(t, os.MkdirAll(state, 0o700))
	filler := filepath.Join(state, "filler")
	require.ErrorContains(t, os.WriteFile(filler, make([]byte, 16<<20), 0o600), "no space")
	return func() { require.NoError(t, os.Remove(filler)) }
}

// network stands between tail and Loki.
type network struct {
	*httptest.Server
	loki  http.Handler
	mu    sync.Mutex
	rng   *rand.Rand
	fault fault
}

func newNetwork(t *testing.T, lokiURL string) *network {
	t.Helper()
	target, err := url.Parse(lokiURL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	n := &network{loki: proxy, rng: rand.New(rand.NewPCG(*seed, 2))}
	n.Server = httptest.NewServer(n)
	t.Cleanup(n.Close)
	return n
}

func (n *network) set(f fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.fault = f
}

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	fault, luck := n.fault, n.rng.IntN(10)
	n.mu.Unlock()
	switch {
	case fault == lokiGone:
		panic(http.ErrAbortHandler)
	case fault == lokiFlaky && luck < 3:
		w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable}[luck])
	case fault == lokiFlaky && luck == 3:
		// Loki stores the push, and its answer is lost.
		n.loki.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		n.loki.ServeHTTP(w, r)
	}
}
