package file

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/state"
)

func (r *rig) log(lines ...[]byte) { filetest.Append(r, r.path("app.log"), lines...) }

func (r *rig) content(name string) []byte {
	data, err := os.ReadFile(r.path(name))
	require.NoError(r, err)
	return data
}

// copySlowly makes a copy in steps, as a watcher sees one that is under way.
func (r *rig) copySlowly(name string, data []byte) {
	for ; len(data) > 0; data = data[min(len(data), 60):] {
		filetest.Append(r, r.path(name), data[:min(len(data), 60)])
		time.Sleep(relistEvery)
		r.round()
	}
}

func TestRotation(t *testing.T) {
	rename := func(r *rig, name string) { require.NoError(r, os.Rename(r.path("app.log"), r.path(name))) }
	truncate := func(r *rig) { require.NoError(r, os.Truncate(r.path("app.log"), 0)) }
	for name, rotate := range map[string]func(r *rig, generation int){
		"rename": func(r *rig, _ int) {
			_ = os.Rename(r.path("app.log.1"), r.path("app.log.2"))
			rename(r, "app.log.1")
		},
		"rename with a date": func(r *rig, n int) { rename(r, fmt.Sprint("app.log-2026091", n)) },
		"copytruncate": func(r *rig, n int) {
			filetest.Append(r, r.path(fmt.Sprint("app.log.", n)), r.content("app.log"))
			truncate(r)
		},
		"slow copytruncate": func(r *rig, n int) {
			r.copySlowly(fmt.Sprint("app.log.", n), r.content("app.log"))
			truncate(r)
		},
		"compression": func(r *rig, n int) {
			filetest.Append(r, r.path(fmt.Sprint("app.log.", n, ".gz")), synth.Member(r.content("app.log")))
			require.NoError(r, os.Remove(r.path("app.log")))
		},
		"slow compression": func(r *rig, n int) {
			name := fmt.Sprint("app.log.", n)
			rename(r, name)
			r.copySlowly(name+".gz", synth.Member(r.content(name)))
			require.NoError(r, os.Remove(r.path(name)))
		},
	} {
		for _, stopped := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", stopped ", stopped), func(t *testing.T) {
				watch(t, func(r *rig) {
					r.log(logged("a"), logged("b"))
					r.expect("a", "b")
					for generation := range 3 {
						r.log(logged("1"), logged("2"))
						if stopped {
							r.restart()
						}
						rotate(r, generation)
						r.log(logged("3"))
						r.round()
						r.round()
						r.expectSoFar("1", "2", "3")
						r.expect()
					}
				}, "app.log")
			})
		}
	}
}

func TestWriterGoesOnInTheRotatedFile(t *testing.T) {
	watch(t, func(r *rig) {
		r.log(logged("1"))
		r.expect("1")
		require.NoError(r, os.Rename(r.path("app.log"), r.path("app.log.1")))
		r.log()
		r.expect()
		filetest.Append(r, r.path("app.log.1"), logged("2"))
		r.log(logged("3"))
		r.expect("2", "3")
	}, "app.log")
}

func TestHalfALineWaitsForTheRest(t *testing.T) {
	watch(t, func(r *rig) {
		for _, b := range append([]byte("a banner\n"), logged("whole")...) {
			r.log([]byte{b})
			r.round()
		}
		r.expect("whole")
	}, "app.log")
}

func TestDockersJSONFile(t *testing.T) {
	wrap := func(line []byte) []byte {
		return fmt.Appendf(nil, `{"log":%q,"stream":"stderr","time":%q}`+"\n", line, time.Now().UTC().Format(time.RFC3339Nano))
	}
	watch(t, func(r *rig) {
		r.log(wrap([]byte("a banner\n")), wrap(logged("1")))
		r.expect("1")
		r.log(wrap(logged("2")))
		require.NoError(r, os.Rename(r.path("app.log"), r.path("app.log.1")))
		r.log(wrap(logged("3")))
		r.restart()
		r.expect("2", "3")
		assert.Equal(r, []string{r.path("app.log") + ":1: " + skip.UnplacedLine.Error()}, r.complaints())
	}, "app.log")
}

// pipeIn restarts the watcher on a pipe that gives a backlog after a delay, as docker logs does.
func (r *rig) pipeIn(backlog ...[]byte) io.Writer {
	r.Release()
	from, to := io.Pipe()
	r.Cleanup(func() { _ = to.Close() })
	go func() {
		time.Sleep(time.Second)
		for _, line := range backlog {
			_, _ = to.Write(line)
		}
	}()
	r.source = New([]string{r.path("archive"), Stdin}, from)
	r.restart()
	return to
}

func TestStdinsBacklogMergesWithFiles(t *testing.T) {
	watch(t, func(r *rig) {
		first := logged("1")
		r.archive(record("2"))
		r.pipeIn(first, logged("3"))
		assert.True(r, r.round())
		r.expectSoFar("1", "2", "3")
	})
}

func TestStdinsBacklogOfLinesThatDoNotMatter(t *testing.T) {
	watch(t, func(r *rig) {
		old := time.Now().Add(-time.Hour)
		pipe := r.pipeIn(filetest.Failover(old, "a", "1"))
		for range 10 {
			_, err := io.WriteString(pipe, strings.Repeat(old.UTC().Format(time.RFC3339)+" INFO:     app.main Started\n", 1000))
			require.NoError(r, err)
			time.Sleep(quiet / 2)
			assert.False(r, r.round())
		}
		time.Sleep(quiet)
		assert.True(r, r.round())
	})
}

func TestStdinAfterARestart(t *testing.T) {
	watch(t, func(r *rig) {
		lines := [][]byte{logged("1"), logged("2")}
		lines = append(lines, filetest.Failover(time.Now(), "a", "sameSecond"), logged("3"))
		r.pipeIn(lines[:2]...)
		r.expect("1", "2")
		r.pipeIn(lines...)
		r.expect("sameSecond", "3")
	})
}

func TestAWriterInALoopRepeatsNothing(t *testing.T) {
	for name, rest := range map[string]time.Duration{"that rests": time.Second, "that does not": 0} {
		t.Run(name, func(t *testing.T) {
			watch(t, func(r *rig) {
				pipe := r.pipeIn()
				twice := logged("twice")
				lastMinute := slices.Concat(twice, twice)
				if rest == 0 { // then only a step back in time tells where it starts again
					lastMinute = fmt.Appendf(lastMinute, "%s INFO:     access\n", tick().UTC().Format(time.RFC3339))
				}
				loop := func() {
					for range 10 {
						_, err := pipe.Write(lastMinute)
						require.NoError(r, err)
						time.Sleep(rest)
					}
				}
				loop()
				r.expect("twice", "twice")
				pipe = r.pipeIn()
				loop()
				r.expect()
				lastMinute = append(lastMinute, logged("new")...)
				loop()
				r.expect("new")
			})
		})
	}
}

func TestStdinAfterItsClockWasSetBack(t *testing.T) {
	watch(t, func(r *rig) {
		r.pipeIn(logged("1"), filetest.Failover(time.Now().Add(-time.Hour), "a", "2"))
		r.expect("1", "2")
	})
}

func TestALogThatStartsWithBareLinesKeepsItsMark(t *testing.T) {
	bare := func(id string) []byte { return []byte("proxy_error_response request_id=" + id + " status=503\n") }
	watch(t, func(r *rig) {
		r.log(bare("1"))
		r.expect("1")
		for _, line := range [][]byte{bare("2"), logged("3"), bare("4")} {
			r.log(line)
			r.restart()
			r.expect(string(loggedID.FindSubmatch(line)[1]))
		}
	}, "app.log")
}

// Version 1 marks have the time of the first stamped line, and the text of a failure only.
func TestALogsFingerprintIsThatOfSavedMarks(t *testing.T) {
	const stamp = "2026-09-12T07:00:00Z INFO:     "
	for _, text := range []string{
		stamp + "app.x Selected account_id=a model=m\n",
		"a banner\n2026-09-12T06:59:59Z No account selected model=m\n" + stamp + "access\n",
	} {
		watch(t, func(r *rig) {
			r.log([]byte(text))
			r.expect()
			micros := time.Date(2026, 9, 12, 7, 0, 0, 0, time.UTC).UnixMicro()
			assert.Contains(r, r.marks.Files, fmt.Sprintf("%s#%x.0", r.path("app.log"), micros))
		}, "app.log")
	}
}

func TestStdinLineFromTheFutureHidesNoOther(t *testing.T) {
	watch(t, func(r *rig) {
		ahead := filetest.Failover(time.Now().Add(3*time.Hour), "a", "ahead")
		r.pipeIn(ahead)
		r.expect("ahead")
		r.pipeIn(logged("1"))
		r.expect("1")
	})
}

func TestBusyStdinIsCaughtUp(t *testing.T) {
	watch(t, func(r *rig) {
		pipe := r.pipeIn()
		for range 20 {
			_, err := pipe.Write(filetest.Failover(time.Now(), "a", "1"))
			require.NoError(r, err)
			time.Sleep(quiet / 10)
			assert.True(r, r.round())
		}
		assert.Len(r, r.got, 20)
	})
}

func TestStdinKeepsWhatASlowerReaderNeeds(t *testing.T) {
	watch(t, func(r *rig) {
		r.pipeIn(logged("1"), logged("2"))
		slower := r.open(&state.State{})
		r.expect("1", "2")
		r.Release()
		r.reader = slower
		r.expect("1", "2")
	})
}

func TestStdinHoldsItsWriterUpUntilDelivery(t *testing.T) {
	watch(t, func(r *rig) {
		const total = maxWaiting + 10_000
		var backlog []byte
		for i := range total {
			backlog = append(backlog, filetest.Failover(time.Now().Add(-time.Hour), "a", fmt.Sprint(i))...)
		}
		r.pipeIn(backlog)
		time.Sleep(time.Minute)
		assert.False(r, r.round())
		assert.Less(r, len(r.got), maxWaiting+1000)
		r.Release()
		time.Sleep(time.Minute)
		assert.True(r, r.round())
		assert.Len(r, r.got, total)
	})
}
