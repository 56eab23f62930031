// Package probe reports what an input holds, and what of it quotalog does not understand.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/turn"
)

const maxFindings = 200

// Report is what a probe found.
type Report struct {
	requests, completions, readings, failures, anonymous int64
	// polled and attempts count what only the database has, and members its accounts.
	polled, attempts int64
	members          map[string]bool
	findings         map[turn.Finding]*occurrences
	skips            map[skip.Reason]*occurrences
}

type occurrences struct {
	count int64
	first string
}

func count[K comparable](table map[K]*occurrences, key K, file string, line int64) {
	if table[key] == nil {
		table[key] = &occurrences{first: skip.Place(file, line)}
	}
	table[key].count++
}

// New gives an empty report, and the chain that fills it.
func New() (*Report, slog.Handler, error) {
	r := &Report{members: map[string]bool{}, findings: map[turn.Finding]*occurrences{}, skips: map[skip.Reason]*occurrences{}}
	// take passes nothing on, so the stages after it stay idle.
	chain, err := pipeline.InsertAfter(stages.Default(stages.Options{OnSkip: r.Skip}), "dedupe", pipeline.Func(r.take))
	return r, pipeline.Chain(slog.DiscardHandler, chain...), err
}

// Skip notes a line that could not be read.
func (r *Report) Skip(n skip.Notice) { count(r.skips, n.Reason, n.File, n.Line) }

func (r *Report) take(_ context.Context, record slog.Record, _ slog.Handler) error {
	t := turn.Of(record)
	if t == nil {
		return nil
	}
	if t.Usage != nil {
		r.attempts++
	}
	switch {
	case t.Member != nil:
		r.members[t.Account+" "+t.Seat] = t.Member.Standing != turn.Removed
	case t.Kind == turn.Request:
		r.requests++
	case t.Kind == turn.Completion && t.Usage == nil:
		r.completions++
	case len(t.Readings) > 0 && t.Readings[0].Polled:
		r.polled++
	case len(t.Readings) > 0 && t.Failure == nil:
		r.readings++
	}
	if t.Failure != nil {
		r.failures++
	}
	if t.Kind == turn.Report && t.Account == "" && t.Usage == nil && (t.Failure == nil || t.Failure.Witness == turn.Verbatim) {
		r.anonymous++
	}
	for _, finding := range t.Drift {
		if r.findings[finding] == nil && len(r.findings) >= maxFindings {
			finding.Name = "(others)"
		}
		count(r.findings, finding, t.File, t.Line)
	}
	return nil
}

// Drifted reports whether the input's format differs from the one that we know.
// Mere damage is no drift.
func (r *Report) Drifted() bool {
	return len(r.findings) > 0 || r.skips[skip.BadDirection] != nil || r.skips[skip.BadTimestamp] != nil
}

var headings = map[turn.FindingKind]string{
	turn.NewEvent: "new event type", turn.NewField: "new field", turn.NewHeader: "new header pattern",
	turn.NewErrorCode: "new error code", turn.NewWindow: "new window length", turn.ChangedType: "changed type",
}

// Write prints the report.
func (r *Report) Write(w io.Writer, read pipeline.Totals) error {
	var out strings.Builder
	r.writeCounts(&out, read)
	if why := r.whyNoEntries(read); why != "" {
		fmt.Fprintf(&out, "This input gives no entries: %s.\n", why)
	}
	if r.anonymous > 0 {
		fmt.Fprintf(&out, "Of the events, %d name no account, so they change no state.\n", r.anonymous)
	}
	for _, reason := range slices.Sorted(maps.Keys(r.skips)) {
		if found := r.skips[reason]; reason == skip.UnplacedLine {
			fmt.Fprintf(&out, "Could not place %s of the log, first at %s. That is normal for a banner or a traceback.\n", screen.Count(found.count, "line"), found.first)
		} else {
			fmt.Fprintf(&out, "Skipped %s, first at %s: %s.\n", screen.Count(found.count, "time"), found.first, reason)
		}
	}
	if !r.Drifted() {
		out.WriteString("No drift.\n")
	}
	if len(r.findings) > 0 {
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "\nDRIFT\tWHAT\tCOUNT\tFIRST AT")
		for _, f := range slices.SortedFunc(maps.Keys(r.findings), func(a, b turn.Finding) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
		}) {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", headings[f.Kind], f.Name, r.findings[f].count, r.findings[f].first)
		}
		_ = table.Flush()
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeCounts gives a line to the database and one to the files.
func (r *Report) writeCounts(out io.Writer, read pipeline.Totals) {
	var lines []string
	if read.Rows > 0 {
		accounts := len(slices.DeleteFunc(slices.Collect(maps.Values(r.members)), func(inPool bool) bool { return !inPool }))
		lines = append(lines, fmt.Sprintf("%s in the database: %s, %s, %s", screen.Count(read.Rows, "row"),
			screen.Count(accounts, "account"), screen.Count(r.polled, "reading"), screen.Count(r.attempts, "request")))
	}
	if read.Files > 0 || read.Rows == 0 {
		lines = append(lines, fmt.Sprintf("%s in %s: %s, %s, %s", screen.Count(read.Lines, "line"), screen.Count(read.Files, "file"),
			screen.Count(r.requests, "request"), screen.Count(r.completions, "completion"), screen.Count(r.readings, "quota event")))
	}
	if failures := screen.Count(r.failures, "failure"); len(lines) == 1 {
		lines[0] += ", " + failures
	} else {
		lines = append(lines, "Together they tell of "+failures)
	}
	_, _ = io.WriteString(out, strings.Join(lines, ".\n")+".\n")
}

func (r *Report) whyNoEntries(read pipeline.Totals) string {
	switch {
	case r.readings+r.failures > 0, read.Rows > 0:
		return ""
	case read.Lines == 0:
		return "it has no lines"
	case read.Newest.IsZero():
		return "no line is a record that quotalog can read"
	case r.requests+r.completions == 0:
		return "it holds no request, quota event or failure; an application log gives entries only when something fails"
	default:
		return "nothing failed, and upstream sent no quota event. Over plain HTTP the quota is in response headers, " +
			"which codex-lb does not archive; with WebSocket upstream it comes as events"
	}
}
