// Package report says what the pool's outages cost, who used the quota, and
// what other accounts would have changed. docs/report.md describes it.
package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/gob"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/quota/forecast"
	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Lengths of time, in seconds.
const (
	minute = 60
	hour   = 3600
	// silence is how long a codex-lb that runs can go without a poll or a request.
	silence = 10 * minute
)

// The history is a part of its own, so that the two halves load at once.
var (
	ledgerState  = state.Declare[ledger]("report", 1)
	historyState = state.Declare[forecast.History]("report_history", 1)
)

func ledgerIn(s *state.State) *ledger {
	l := ledgerState.In(s)
	l.History = historyState.In(s)
	return l
}

// ledger is all that a report needs to know of the past.
type ledger struct {
	History *forecast.History `json:"-"`
	// Hours has those with requests, in order.
	Hours tallies `json:"hours,omitempty"`
	// First is the time of the first reading or request, and Heard that of the store's last.
	First int64 `json:"first,omitzero"`
	Heard int64 `json:"heard,omitzero"`
	// Silences are the times in which the store got nothing.
	Silences []pool.Span `json:"silences,omitempty"`

	keep int64
}

// tallies are saved as one string, which loads several times faster than JSON objects.
type tallies []*tally

func (t tallies) MarshalText() ([]byte, error) {
	var raw bytes.Buffer
	err := gob.NewEncoder(&raw).Encode([]*tally(t))
	return base64.StdEncoding.AppendEncode(nil, raw.Bytes()), err
}

func (t *tallies) UnmarshalText(text []byte) error {
	return gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text))).Decode((*[]*tally)(t))
}

// tally adds up the requests of an hour.
type tally struct {
	From     int64
	Unpriced int64
	Failed   int64
	// Unserved counts, for each minute, those of the failed that found no account.
	Unserved []int64
	Keys     uses
	Clients  uses
	Models   uses
}

// uses has an entry for each id. That of requests with none is "".
type uses map[string]*use

type use struct {
	Name     string `json:"name,omitzero"`
	Requests int64  `json:"requests"`
	// Unserved counts those that found no account, and Priced those that had a cost.
	Unserved int64   `json:"failed_requests"`
	Priced   int64   `json:"priced_requests"`
	CostUSD  float64 `json:"cost_usd"`
}

func (u uses) add(id string, more use, limit int) {
	if u[id] == nil && len(u) >= limit {
		id, more.Name = field.Overflow, ""
	}
	one := u[id]
	if one == nil {
		one = &use{}
		u[id] = one
	}
	one.Name = more.Name
	one.Requests += more.Requests
	one.Unserved += more.Unserved
	one.Priced += more.Priced
	one.CostUSD += more.CostUSD
}

// Stages gives the default stages, with one that keeps in their state what
// [Build] needs to tell of any period up to keep.
func Stages(opts stages.Options, keep time.Duration) []pipeline.Stage {
	all, _ := pipeline.InsertAfter(stages.Default(opts), "settle", stage(opts.State, keep)) // the name is there
	return all
}

func stage(s *state.State, keep time.Duration) pipeline.Stage {
	l := ledgerIn(s)
	l.keep = int64(keep.Seconds())
	l.History.Keep(l.keep)
	return pipeline.Named("report", typed.Stage(func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		switch v := value.(type) {
		case *turn.Turn:
			l.turn(v)
		case *pool.Shift:
			l.History.Shift(v)
		case *pool.Loss:
			l.loss(v)
		}
		return next.Pass(ctx, at, value)
	}), "track", "settle")
}

func (l *ledger) turn(t *turn.Turn) {
	if t.Undated || t.Usage == nil && len(t.Readings) == 0 && t.Failure == nil {
		return
	}
	now := t.Time.Unix()
	l.First = cmp.Or(l.First, now)
	l.History.Turn(t)
	if t.Usage != nil || len(t.Readings) > 0 && t.Readings[0].Polled {
		l.hear(now)
	}
	if u := t.Usage; u != nil {
		h, served := l.hour(now), use{CostUSD: max(u.CostUSD, 0)}
		if u.Failed == "" {
			served.Requests = 1
		}
		if u.CostUSD > 0 {
			served.Priced = 1
		} else if t.Kind == turn.Completion && !t.Prewarm {
			h.Unpriced++
		}
		h.add(pool.CallerOf(t), served)
	}
}

func (l *ledger) hear(now int64) {
	if l.Heard != 0 && now-l.Heard > silence {
		l.Silences = append(l.Silences, pool.Span{From: l.Heard, To: now})
		l.Silences = slices.DeleteFunc(l.Silences, func(s pool.Span) bool { return s.To < now-l.keep-hour })
	}
	l.Heard = max(l.Heard, now)
}

func (l *ledger) loss(loss *pool.Loss) {
	l.History.Loss(loss)
	at := loss.FailedAt.Unix()
	h, lost := l.hour(at), use{Requests: 1}
	h.Failed++
	if loss.ForWantOfAccount() {
		if h.Unserved == nil {
			h.Unserved = make([]int64, hour/minute)
		}
		h.Unserved[uint64(at)%hour/minute]++
		lost.Unserved = 1
	}
	h.add(loss.Caller, lost)
}

func (h *tally) add(c pool.Caller, more use) {
	h.Clients.add(c.Client, more, field.MaxClients)
	h.Models.add(c.Model, more, field.MaxModels)
	more.Name = c.KeyName
	h.Keys.add(c.KeyID, more, field.MaxKeys)
}

// hour finds or adds the tally of a time.
func (l *ledger) hour(at int64) *tally {
	from, i := at/hour*hour, len(l.Hours)
	for i > 0 && l.Hours[i-1].From > from {
		i--
	}
	if i > 0 && l.Hours[i-1].From == from {
		return l.Hours[i-1]
	}
	h := &tally{From: from, Keys: uses{}, Clients: uses{}, Models: uses{}}
	l.Hours = slices.Insert(l.Hours, i, h)
	for l.Hours[0].From < from-l.keep-hour {
		l.Hours = l.Hours[1:]
	}
	return h
}
