package daemon

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/daemon/checkpoint"
	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
)

// useSample gives the rig the version 1 state and its inputs. Every release
// has to pass these tests with the sample as it is.
func (r *rig) useSample() (state []byte) {
	require.NoError(r, os.CopyFS(r.folder, os.DirFS("../../fixtures/state/v1")))
	return r.adoptSample()
}

// adoptSample makes the sample in the rig's folder its state.
func (r *rig) adoptSample() (state []byte) {
	sample, err := checkpoint.Open(r.folder, "state.json")
	require.NoError(r, err)
	r.Cleanup(func() { _ = sample.Close() })
	require.NoError(r, sample.Load(new(stages.State)))

	file, err := os.ReadFile(filepath.Join(r.folder, "state.json"))
	require.NoError(r, err)
	state = bytes.ReplaceAll([]byte(gjson.GetBytes(file, "state|@ugly").Raw), []byte("/var/lib/codex-lb"), []byte(r.folder))
	require.NoError(r, r.options.State.Save(state))
	r.paths = []string{r.folder, filepath.Join(r.folder, "app.log")}
	return state
}

// leaves gives each plain value in a JSON value, by its path.
func leaves(value gjson.Result, path string, into map[string]any) map[string]any {
	if !value.IsObject() && !value.IsArray() {
		into[path] = value.Value()
		return into
	}
	value.ForEach(func(key, member gjson.Result) bool {
		leaves(member, path+"/"+key.String(), into)
		return true
	})
	return into
}

func TestSampleIsRestoredWhole(t *testing.T) {
	fake := newFake(t)
	simulate(t, func(r *rig) {
		sample := r.useSample()
		r.startPushing(fake.URL)
		r.stop()
		var resaved json.RawMessage
		require.NoError(r, r.options.State.Load(&resaved))
		require.NotEqual(r, sample, []byte(resaved), "the copied files have other times")

		got := leaves(gjson.ParseBytes(resaved), "", map[string]any{})
		for path, want := range leaves(gjson.ParseBytes(sample), "", map[string]any{}) {
			// A told failure has a witness in place of "logged". The pace and the load served
			// a forecast that works from the windows now.
			if !regexp.MustCompile(`/(modified$|logged$|pace/|load/)`).MatchString(path) {
				assert.Equal(r, want, got[regexp.MustCompile(`^(?:/stages)?/(\w+)`).ReplaceAllString(path, "/parts/$1/value")], path)
			}
		}
		assert.Zero(r, r.View().Read.Bytes)
		assert.Empty(r, r.problems)
	})
}

func TestSampleGoesOnWhereItStopped(t *testing.T) {
	fake := newFake(t)
	simulate(t, func(r *rig) {
		r.useSample()
		// After a rewrite, only its fingerprint ties the archive to its mark.
		archive := filepath.Join(r.folder, "2026-09-12T11.jsonl.gz")
		packed, err := os.ReadFile(archive)
		require.NoError(r, err)
		inflater, err := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(r, err)
		lines, err := io.ReadAll(inflater)
		require.NoError(r, err)
		time.Sleep(12 * time.Minute)
		answer := synth.Turn{Account: "busy", RequestID: "open"}.Overload(time.Now())
		require.NoError(r, os.WriteFile(archive, synth.Member(lines, answer), 0o600))
		r.startPushing(fake.URL)

		for _, line := range fake.Lines() {
			r.delivered.WriteString(line + "\n")
		}
		assert.Equal(r, []string{"r6", "r7"}, r.entries(field.EventRefusal, field.RequestID))
		assert.Equal(r, []string{"early", "", "", "open"}, r.entries(field.EventError, field.RequestID))
		assert.Equal(r, []string{"", "", "gpt-5.5", "gpt-5.3-codex-spark"}, r.entries(field.EventError, field.Model))
		assert.Equal(r, []string{"r7", "r7", "r8"}, r.entries(field.EventQuota, field.RequestID))
		var states []string
		v := r.View()
		for _, row := range v.Snapshot.Rows {
			states = append(states, row.Account+" "+row.Family+" "+string(row.State))
		}
		assert.Equal(r, []string{
			"busy codex ok", "busy gpt-5.3-codex-spark blocked", "credits codex on_credits", "doubtful codex blocked",
			"fresh codex ok", "leaving codex blocked", "refused codex blocked", "refused gpt-5.3-codex-spark ok",
			"revoked codex blocked", "waiting codex blocked",
		}, states)
		assert.NotZero(r, v.Snapshot.Rows[0].Windows[0].ExhaustsAt)
	})
}

func TestVersion2SampleIsRestoredWholeAndGoesOn(t *testing.T) {
	simulate(t, func(r *rig) {
		require.NoError(r, os.CopyFS(r.folder, os.DirFS("../../fixtures/state/v2")))
		sample := r.adoptSample()
		var loaded stages.State
		require.NoError(r, r.options.State.Load(&loaded))
		resaved, err := json.Marshal(loaded)
		require.NoError(r, err)
		got := leaves(gjson.ParseBytes(resaved), "", map[string]any{})
		for path, want := range leaves(gjson.ParseBytes(sample), "", map[string]any{}) {
			assert.Equal(r, want, got[path], path)
		}

		time.Sleep(time.Until(pipeline.LogTime(&loaded).Add(2 * time.Hour)))
		r.useStore()
		r.start()
		assert.Empty(r, r.problems)
		for _, event := range []string{field.EventRefusal, field.EventError, field.EventQuota, field.EventBlocked} {
			assert.Empty(r, r.entries(event, "time"), event)
		}
		assert.Equal(r, []string{"b2055b85"}, r.entries(field.EventUnblocked, field.Seat))
		totals := r.View().Snapshot.Totals
		assert.Equal(r, []int{6, 3, 2, 1}, []int{totals.Accounts, totals.Available, totals.Blocked, totals.Paused})
	})
}

// useStore adds a copy of the recorded store to the rig's sources.
func (r *rig) useStore() {
	content, err := os.ReadFile("../../fixtures/stores/store.db")
	require.NoError(r, err)
	filetest.Append(r, filepath.Join(r.folder, "store.db"), content)
	location, _ := store.Parse(r.folder)
	r.stores = []pipeline.Source{store.New(location, store.Options{})}
}
