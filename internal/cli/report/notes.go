package report

import (
	"fmt"
	"slices"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/stages/pool"
)

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) explainPeriod(l *ledger, asked int64) {
	if l.First > asked+hour {
		r.note("The records start only at %s.", screen.Instant(l.First))
	}
}

// explainGaps says what the store leaves open.
func (r *Report) explainGaps(l *ledger) {
	silences := l.Silences
	if l.Heard != 0 && r.End-l.Heard > silence {
		silences = append(slices.Clone(silences), pool.Span{From: l.Heard, To: r.End})
	}
	var silent int64
	for _, s := range silences {
		if s.From = max(s.From, r.Start); s.To-s.From > silence {
			r.Silences = append(r.Silences, s)
			silent += s.To - s.From
		}
	}
	if len(r.Silences) > 0 {
		r.note("codex-lb recorded nothing for %s (%s, the first from %s). If it was down, the requests that it missed are not counted.",
			screen.Span(silent), screen.Count(len(r.Silences), "gap"), screen.Instant(r.Silences[0].From))
	}

	var paused, unsized int
	for _, a := range r.Accounts {
		if a.PausedSeconds > 0 {
			paused++
		}
		if len(a.SizeUSD) < max(len(a.kinds), 1) {
			unsized++
		}
	}
	if paused > 0 {
		r.note("Paused for all or part of the time: %s. The store keeps no history of pauses, so each counts from the account's last record.", screen.Count(paused, "account"))
	}
	if unsized > 0 {
		r.note("Too little evidence for a window's size: %s. A size needs 10 points of use with costs.", screen.Count(unsized, "account"))
	}
	if n := *r.FailedRequests - r.failedInOutages(); n > 0 {
		r.note("%s found no account while the pool had one: a model's own limit, a scoped key, or an outage too short for a poll to see. The what-if leaves that as it is.", requests(n))
	}
	if r.UnpricedRequests > 0 {
		r.note("%s had no cost. Costs leave that out; sizes and the what-if assume their model's mean.", requests(r.UnpricedRequests))
	}
}
