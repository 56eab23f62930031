package file

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/filetest"
	"github.com/quotalog/quotalog/internal/testkit/synth"
)

func TestAFileIsKnownByItsContent(t *testing.T) {
	const name = "archive/2026-09-12T07.jsonl"
	move := func(r *rig, from, to string) { require.NoError(r, os.Rename(r.path(from), r.path(to))) }
	for how, change := range map[string]func(r *rig) (now string){
		"renamed": func(r *rig) string {
			move(r, name, "archive/kept.jsonl")
			return "archive/kept.jsonl"
		},
		"moved out and back": func(r *rig) string {
			move(r, name, "away")
			r.expect()
			time.Sleep(time.Hour)
			r.expect()
			move(r, "away", name)
			return name
		},
		"copied": func(r *rig) string {
			filetest.Append(r, r.path("archive/copy.jsonl"), r.content(name))
			return name
		},
		"compressed": func(r *rig) string {
			r.copySlowly(name+".gz", synth.Member(r.content(name)))
			require.NoError(r, os.Remove(r.path(name)))
			return "archive/next.jsonl"
		},
		"compressed under another name": func(r *rig) string {
			packed := synth.Member(r.content(name))
			require.NoError(r, os.Remove(r.path(name)))
			filetest.Append(r, r.path("archive/old.jsonl.gz"), packed)
			return "archive/next.jsonl"
		},
	} {
		for _, stopped := range []bool{false, true} {
			t.Run(fmt.Sprint(how, ", stopped ", stopped), func(t *testing.T) {
				watch(t, func(r *rig) {
					filetest.Append(r, r.path(name), record("1"), record("2"))
					r.expect("1", "2")
					if stopped {
						r.restart()
					}
					now := change(r)
					r.expect()
					filetest.Append(r, r.path(now), record("3"))
					r.expect("3")
				}, "archive")
			})
		}
	}
}

func TestCopiesThatAreThereFromTheStartCountOnce(t *testing.T) {
	watch(t, func(r *rig) {
		lines := slices.Concat(record("1"), record("2"))
		filetest.Append(r, r.path("archive/a.jsonl"), lines)
		filetest.Append(r, r.path("archive/a.jsonl.gz"), synth.Member(lines))
		filetest.Append(r, r.path("archive/b.jsonl"), lines)
		r.round()
		r.expectSoFar("1", "2")
	}, "archive")
}

func TestFilesThatOnlyStartAlikeAreTwo(t *testing.T) {
	watch(t, func(r *rig) {
		started := fmt.Appendf(nil, "%s INFO:     app.main Started\n", tick().UTC().Format(time.RFC3339))
		first, second, third := logged("1"), logged("2"), logged("3")
		filetest.Append(r, r.path("a.log"), started, first, third)
		filetest.Append(r, r.path("b.log"), started, second)
		r.expect("1", "2", "3")
	}, "a.log", "b.log")
}

func TestAFolderAndItsLinkCountOnce(t *testing.T) {
	watch(t, func(r *rig) {
		require.NoError(r, os.Symlink("archive", r.path("link")))
		for _, id := range []string{"1", "2"} {
			r.archive(record(id))
			r.expect(id)
		}
	}, "archive", "link")
}

func TestFilesStayClosedUntilTheirTurn(t *testing.T) {
	watch(t, func(r *rig) {
		var want []string
		for i := range 300 {
			want = append(want, fmt.Sprint(i))
			filetest.Append(r, r.path(fmt.Sprint("archive/lb1-", i, ".jsonl.gz")), synth.Member(record(want[i])))
		}
		for !r.steps(1) {
			started := slices.DeleteFunc(slices.Concat(r.pass.active, r.pass.waiting), func(s *stream) bool { return s.reading == nil })
			require.LessOrEqual(r, len(started), openAhead()+2)
		}
		r.expectSoFar(want...)
	}, "archive")
}
