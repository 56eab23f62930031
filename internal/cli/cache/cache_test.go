package cache

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/cli/report"
	"github.com/quotalog/quotalog/internal/input/file"
	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
)

// world is a codex-lb's data that a test changes in the ways that people and programs do.
type world struct {
	*testing.T
	rand     *rand.Rand
	folder   Folder
	dir      string
	store    *storetest.Store
	accounts []storetest.Account
	listed   []stages.Account
	version  int
	now      time.Time
	serial   int
	// back makes the question one about the past, and end one about the last record.
	back time.Duration
	end  bool
	// torn is what the writer has yet to add to a file.
	torn func()
	// damaged says that a file may be unreadable.
	damaged bool
	// told counts the skips that were reported.
	told atomic.Int64
}

func newWorld(t *testing.T, seed uint64, withStore bool) *world {
	t.Helper()
	w := &world{T: t, rand: rand.New(rand.NewPCG(seed, 0)), folder: Folder(t.TempDir()), dir: t.TempDir()}
	w.now = time.Date(2026, 9, 12, 12, 0, 0, 0, time.UTC)
	for _, digit := range "abc" {
		w.accounts = append(w.accounts, storetest.NewAccount(digit, w.now))
	}
	if withStore {
		w.store = storetest.SQLite(t)
		w.store.Add(w.accounts[0], w.accounts[1], w.accounts[2])
	}
	filetest.Append(t, w.log())
	w.archive(w.now)
	return w
}

func (w *world) log() string { return filepath.Join(w.dir, "app.log") }

func (w *world) someone() storetest.Account { return w.accounts[w.rand.IntN(len(w.accounts))] }

func (w *world) lines(at time.Time) [][]byte {
	w.serial++
	a := w.someone()
	turn := synth.Turn{Account: a.ID, Seat: a.Seat, RequestID: fmt.Sprint("r", w.serial)}
	window := synth.Window{Used: float64(w.rand.IntN(100)), Minutes: 300, ResetAt: at.Truncate(5 * time.Hour).Add(5 * time.Hour)}
	if w.rand.IntN(3) == 0 {
		return [][]byte{turn.Request(at, "gpt-5.5", ""), turn.Refusal(at, window)}
	}
	return [][]byte{turn.Request(at, "gpt-5.5", ""), turn.Reading(at, window, synth.Window{}), turn.Completion(at.Add(time.Second))}
}

func (w *world) archive(at time.Time) {
	filetest.Archive(w, filepath.Join(w.dir, "archive"), at, w.lines(at)...)
}

func (w *world) someFile() string {
	files, err := filepath.Glob(filepath.Join(w.dir, "archive", "*.gz"))
	require.NoError(w, err)
	return files[w.rand.IntN(len(files))]
}

func (w *world) poll(at time.Time) {
	reset := at.Truncate(5 * time.Hour).Add(5 * time.Hour)
	w.store.Add(storetest.Reading{Account: w.someone(), At: at, Primary: storetest.FiveHours(float64(20*w.rand.IntN(6)*w.rand.IntN(2)), reset)})
}

func (w *world) earlier() time.Time {
	return w.now.Add(-time.Duration(w.rand.IntN(7200)) * time.Second)
}

// tear writes the start of a gzip member. The next change finishes it.
func (w *world) tear() {
	path, member := filepath.Join(w.dir, "archive", synth.FileName(w.now)), synth.Member(w.lines(w.now)...)
	cut := w.rand.IntN(len(member))
	filetest.Append(w, path, member[:cut])
	w.torn = func() { filetest.Append(w, path, member[cut:]) }
}

// damage makes a file unreadable. The next change removes it.
func (w *world) damage() {
	path := w.someFile()
	require.NoError(w, os.WriteFile(path, []byte("\x1f\x8b damaged"), 0o600))
	w.damaged, w.torn = true, func() { require.NoError(w, os.Remove(path)); w.archive(w.now) }
}

func (w *world) change() {
	if w.torn != nil {
		w.torn()
		w.torn = nil
	}
	w.now = w.now.Add(time.Duration(2+w.rand.IntN([]int{5, 5, 900, 900, 20000}[w.rand.IntN(5)])) * time.Second)
	appends := []func(){
		func() {},
		func() { w.archive(w.now) },
		w.tear,
		func() { filetest.Append(w, w.log(), filetest.Failover(w.now, w.someone().Handle, "logged")) },
	}
	others := []func(){
		func() { w.archive(w.earlier()) },
		func() { filetest.Recover(w, w.someFile(), w.lines(w.earlier())...) },
		func() { require.NoError(w, os.WriteFile(w.someFile(), synth.Member(w.lines(w.earlier())...), 0o600)) },
		w.damage,
		func() { require.NoError(w, os.Remove(w.someFile())); w.archive(w.now) },
		func() { filetest.Append(w, filepath.Join(w.dir, "archive", "late.jsonl"), w.lines(w.earlier())...) },
		func() { require.NoError(w, os.Rename(w.log(), w.log()+".1")); filetest.Append(w, w.log()) },
		func() { w.listed = []stages.Account{{ID: w.someone().ID, Name: "named", Ignore: w.rand.IntN(2) == 0}} },
		func() { w.version++ },
		func() { w.back, w.end = w.now.Sub(w.earlier())*time.Duration(w.rand.IntN(2)), w.rand.IntN(4) == 0 },
	}
	if w.store != nil {
		appends = append(appends, func() { w.poll(w.now) }, func() { w.poll(w.now) }, func() {
			w.store.Add(storetest.Request{Account: w.someone(), At: w.now, ID: fmt.Sprint(w.now.Unix()), Latency: time.Second, Cost: 0.1})
		})
		others = append(others,
			func() { w.poll(w.earlier()) },
			func() {
				w.store.SetStatus(w.someone(), []string{"active", "paused", "deactivated"}[w.rand.IntN(3)], time.Time{}, time.Time{})
			},
			func() { w.store.SetStatus(w.someone(), "rate_limited", w.now.Add(time.Hour), w.now.Add(-time.Second)) },
			func() { // the next row gets the same id
				w.store.Exec(`delete from usage_history where id = (select max(id) from usage_history)`)
				w.poll(w.now)
			},
			func() {
				i := w.rand.IntN(len(w.accounts))
				w.store.Delete(w.accounts[i])
				w.accounts[i].Seat, w.accounts[i].Created = fmt.Sprint(w.now.Unix()%1e8+1e8), w.now
				w.store.Add(w.accounts[i])
			})
	}
	if w.rand.IntN(3) == 0 {
		appends = others
	}
	appends[w.rand.IntN(len(appends))]()
}

// answers is what status and report say.
type answers struct {
	pool.Snapshot
	Report any
	Skips  skip.Counts
	Error  string
}

func (w *world) ask(folder Folder) (answers, bool) {
	at := w.now.Add(time.Minute - w.back)
	files := file.New([]string{filepath.Join(w.dir, "archive"), w.log()}, nil)
	opts := pipeline.Options{Sources: []pipeline.Source{files}, Sparse: true, OnSkip: func(pipeline.Skip) { w.told.Add(1) }}
	if w.store != nil {
		loc, _ := store.Parse(w.store.Arg)
		opts.Sources, files.Focus.Since = append(opts.Sources, store.New(loc, store.Options{})), at.Add(-10*time.Minute)
	}
	if w.end {
		opts.Lookback = 2 * time.Hour
	} else if w.back > 0 {
		opts.Until = at
	}
	answer, err := folder.Replay(w.Context(), Question{
		Key:     fmt.Sprint(w.version, w.listed, w.end),
		Options: opts, Sliding: w.end,
		Chain: func(s *state.State, _ func(pipeline.Skip)) slog.Handler {
			return pipeline.Chain(slog.DiscardHandler, report.Stages(stages.Options{State: s, Accounts: w.listed}, 24*time.Hour)...)
		},
	})
	if err == nil && !w.end {
		err = answer.Chain.Handle(w.Context(), stages.Tick(at))
	}
	assert.True(w, err == nil || w.damaged, err)
	snapshot := stages.Pool(answer.State)
	return answers{snapshot, report.Build(answer.State, at.Add(-24*time.Hour), snapshot.Time), answer.Skips, fmt.Sprint(err)}, answer.Resumed
}

// check reports whether the cache was used.
func (w *world) check(step any) bool {
	w.Helper()
	cold, _ := w.ask("")
	warm, resumed := w.ask(w.folder)
	want, err := json.Marshal(cold)
	require.NoError(w, err)
	got, err := json.Marshal(warm)
	require.NoError(w, err)
	require.JSONEq(w, string(want), string(got), "step %v", step)
	return resumed
}

var seeds = flag.Uint64("seeds", 6, "how many seeds the property test tries")

func TestTheAnswerEqualsThatOfAColdRun(t *testing.T) {
	const steps = 40
	var resumed atomic.Uint64
	t.Cleanup(func() {
		assert.InDelta(t, 0.6, float64(resumed.Load())/float64(*seeds*steps), 0.3, "the share of answers from the cache")
	})
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, seed, seed%2 == 1)
				for step := range steps {
					// The newest records are often too fresh to be saved, as beside a live writer.
					w.change()
					time.Sleep(time.Until(w.now) + time.Duration(w.rand.IntN(8))*time.Second)
					if w.check(step) {
						resumed.Add(1)
					}
				}
			})
		})
	}
}

func TestAnEarlierTimeReadsTheHoursThatALaterOneLeftOut(t *testing.T) {
	w := newWorld(t, 1, true)
	w.archive(w.now.Add(50 * time.Minute))
	w.archive(w.now.Add(61 * time.Minute))
	w.now = w.now.Add(90 * time.Minute)
	w.check("later")
	w.back = 26 * time.Minute
	w.check("earlier")
}

func TestAFileWithRecordsFromBeforeItsHourKeepsItsPlace(t *testing.T) {
	w := newWorld(t, 1, false)
	require.NoError(t, os.WriteFile(w.someFile(), synth.Member(w.lines(w.now.Add(-90*time.Minute))...), 0o600))
	w.check("alone")
	w.archive(w.now.Add(-30 * time.Minute))
	w.check("behind an earlier hour")
}

// idleFor adds a poll every ten minutes, and moves the clock with them.
func (w *world) idleFor(span time.Duration) {
	for end := w.now.Add(span); w.now.Before(end); w.now = w.now.Add(10 * time.Minute) {
		w.poll(w.now)
	}
	time.Sleep(time.Until(w.now))
}

func TestAnOverwrittenStatusGoesOnFromAStateBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1, true)
		w.idleFor(30 * time.Hour)
		w.store.SetStatus(w.accounts[0], "rate_limited", w.now.Add(time.Hour), w.now.Add(-2*time.Hour))
		assert.False(t, w.check("held"))
		w.store.SetStatus(w.accounts[0], "active", time.Time{}, time.Time{})
		assert.True(t, w.check("lifted"))
	})
}

func TestAnEarlierTimeGetsTheRepeatsThatALaterOneLeftOut(t *testing.T) {
	w := newWorld(t, 1, true)
	for range 55 {
		w.now = w.now.Add(time.Minute)
		for i, a := range w.accounts {
			w.store.Add(storetest.Reading{Account: a, At: w.now.Add(time.Duration(i) * time.Second), Primary: storetest.FiveHours(10, w.now.Truncate(5*time.Hour).Add(5*time.Hour))})
		}
	}
	w.back = 5 * time.Minute
	w.check("later")
	w.back = 21*time.Minute - time.Second/2 // just after the newest reading that a saved state has
	w.check("earlier")
}

func TestAGapInTheStoreStartsAtItsLastReading(t *testing.T) {
	w := newWorld(t, 1, true)
	repeat := func(after time.Duration) {
		w.now = w.now.Add(after)
		w.store.Add(storetest.Reading{Account: w.accounts[0], At: w.now, Primary: storetest.FiveHours(0, w.now.Add(5*time.Hour))})
	}
	repeat(time.Minute)
	repeat(time.Minute)
	w.check("before the gap")
	repeat(20 * time.Minute)
	w.check("after it")
}

func TestASkipIsToldOnceHoweverManyStatesAreTried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1, false)
		for range 10 {
			w.now = w.now.Add(30 * time.Minute)
			w.archive(w.now)
		}
		time.Sleep(time.Until(w.now.Add(time.Minute)))
		w.check("before")
		late := w.now.Add(-200 * time.Minute)
		filetest.Archive(t, filepath.Join(w.dir, "archive"), late, append([][]byte{[]byte("{broken\n")}, w.lines(late)...)...)
		_, resumed := w.ask(w.folder)
		assert.True(t, resumed)
		assert.EqualValues(t, 1, w.told.Load())
	})
}

func TestHoursOfTheArchiveComeAndGoWithNoColdRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1, true)
		w.idleFor(30 * time.Hour)
		w.archive(w.now)
		w.check("first")
		for step := range 30 {
			w.archive(w.now)
			w.idleFor(10 * time.Minute)
			assert.True(t, w.check(step), "step %d", step)
			assert.LessOrEqual(t, len(w.saved()), len(ages)+2)
		}
	})
}

func TestRecordsThatMayStillGetCompanyAreReadAgain(t *testing.T) {
	w := newWorld(t, 1, false)
	w.now = time.Now()
	w.archive(w.now)
	w.check(0)
	filetest.Append(t, w.log(), filetest.Failover(w.now.Add(-time.Second), w.someone().Handle, "logged"))
	w.check(1)
}

func TestAStateThatHasMetARecordFromTheFutureIsNotKept(t *testing.T) {
	w := newWorld(t, 1, false)
	filetest.Archive(t, filepath.Join(w.dir, "archive"), w.now, w.lines(time.Now().Add(time.Hour))...)
	w.check(0)
	assert.False(t, w.check(1))
}

func (w *world) saved() (paths []string) {
	paths, err := filepath.Glob(filepath.Join(string(w.folder), "*"))
	require.NoError(w, err)
	return paths
}

func TestADamagedStateIsRebuilt(t *testing.T) {
	w := newWorld(t, 1, true)
	w.check("first")
	whole, err := os.ReadFile(w.saved()[0])
	require.NoError(t, err)
	for name, damaged := range map[string][]byte{
		"empty": nil, "cut": whole[:len(whole)/2], "changed": bytes.ReplaceAll(whole, []byte("aaaa"), []byte("abab")),
	} {
		require.NoError(t, os.WriteFile(w.saved()[0], damaged, 0o600))
		assert.False(t, w.check(name))
		assert.True(t, w.check(name))
	}
}

func TestAFolderThatCannotBeWrittenIsNoError(t *testing.T) {
	w := newWorld(t, 1, false)
	w.folder = Folder(filepath.Join(w.log(), "cache"))
	w.check(0)
	assert.False(t, w.check(1))
}

func TestRunsShareTheFolder(t *testing.T) {
	w := newWorld(t, 1, false)
	for range 10 {
		w.change()
		cold, _ := w.ask("")
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				warm, _ := w.ask(w.folder)
				assert.Equal(t, cold.Totals, warm.Totals)
			})
		}
		runs.Wait()
	}
}

func TestStatesArePrivateFewAndFreeOfConversation(t *testing.T) {
	w := newWorld(t, 1, false)
	filetest.Archive(t, filepath.Join(w.dir, "archive"), w.now, synth.Turn{Account: "a", RequestID: "r"}.Request(w.now, "m", "CANARY"))
	for w.version = range 2 * maxStates {
		w.ask(w.folder)
	}
	assert.Len(t, w.saved(), maxStates)
	for _, path := range w.saved() {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NotContains(t, string(content), "CANARY")
	}
}
