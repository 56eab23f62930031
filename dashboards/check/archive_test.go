package check_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/testkit/synth"
)

var (
	weekFlag    = flag.Bool("week", false, "check the queries on 7 days of 50 accounts")
	archiveFlag = flag.String("archive", "", "do so on the archive in this `folder`, against its truth.json")
)

// archive is a folder with its right answers. Times are Unix seconds.
type archive struct {
	folder   string
	Accounts []string
	Errors   float64 `json:"other_errors"`
	Episodes []episode
	End      float64
}

type episode struct {
	Account               string `json:"account_id"`
	Window                string
	From, Until, Refusals float64
}

func seconds(at time.Time) float64 { return float64(at.UnixMicro()) / 1e6 }

func loadArchive(t *testing.T) archive {
	t.Helper()
	if *archiveFlag != "" {
		a := archive{folder: *archiveFlag}
		text, err := os.ReadFile(filepath.Join(a.folder, "truth.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &a))
		return a
	}
	traffic := synth.Traffic{Seed: 1, Accounts: 8, Responses: 1500, Span: 12 * time.Hour, Burn: 2}
	if *weekFlag {
		traffic = synth.Traffic{Seed: 1, Accounts: 50, Responses: 50_000, Span: 7 * 24 * time.Hour, Burn: 4}
	}
	traffic.Start = time.Now().Add(-traffic.Span)
	a := archive{folder: t.TempDir()}
	truth, err := traffic.Write(a.folder)
	require.NoError(t, err)
	a.Accounts, a.Errors, a.End = truth.Accounts, float64(truth.Errors), seconds(truth.End)
	for _, e := range truth.Episodes {
		a.Episodes = append(a.Episodes, episode{e.Account, e.Window, seconds(e.From), seconds(e.Until), float64(e.Refusals)})
	}
	require.NotEmpty(t, a.Episodes)
	require.NotZero(t, a.Errors)
	return a
}

// blocked gives the episodes at an instant, by account. It is not sure within
// two seconds of an end, since refusals differ about that by one.
func (a archive) blocked(at time.Time) (episodes map[string]episode, unsure map[string]bool) {
	episodes, unsure = map[string]episode{}, map[string]bool{}
	for _, e := range a.Episodes {
		if now := seconds(at); now > e.Until-2 && now < e.Until+2 {
			unsure[e.Account] = true
		} else if e.From <= now && now < e.Until {
			episodes[e.Account] = e
		}
	}
	return episodes, unsure
}

func (a archive) refusals() map[string]float64 {
	counts := map[string]float64{}
	for _, e := range a.Episodes {
		counts[e.Account] += e.Refusals
	}
	return counts
}

// split deals the requests out to two replicas, so that each knows a part of every account.
func (a archive) split(t *testing.T) [2]string {
	t.Helper()
	folders := [2]string{t.TempDir(), t.TempDir()}
	files, err := filepath.Glob(filepath.Join(a.folder, "*.jsonl.gz"))
	require.NoError(t, err)
	for n, file := range files {
		packed, err := os.ReadFile(file)
		require.NoError(t, err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(t, err)
		text, err := io.ReadAll(reader)
		require.NoError(t, err)
		var halves [2][][]byte
		for line := range bytes.Lines(text) {
			half := &halves[crc32.ChecksumIEEE([]byte(gjson.GetBytes(line, "request_id").Str))%2]
			*half = append(*half, line)
		}
		for i, half := range halves {
			if n == len(files)-1 { // both run to the end
				half = append(half, synth.Turn{}.Delta(time.UnixMicro(int64(a.End*1e6)), ""))
			}
			write(t, synth.Member(half...), folders[i], filepath.Base(file))
		}
	}
	return folders
}
