package screen

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// account is the rows of one seat.
type account struct {
	label  string
	codex  pool.Row
	models []pool.Row
}

// unknown is the state of an account of which only models' limits were seen.
const unknown pool.State = "unknown"

// group gives the accounts with the blocked ones first, and of those the first to return.
func group(rows []pool.Row) (accounts []account) {
	for i, r := range rows {
		if i == 0 || r.Account != rows[i-1].Account || r.Seat != rows[i-1].Seat {
			accounts = append(accounts, account{codex: pool.Row{
				Account: r.Account, Seat: r.Seat, Name: r.Name, Plan: r.Plan, State: unknown, ObservedAt: r.ObservedAt,
			}})
		}
		if a := &accounts[len(accounts)-1]; r.Family == turn.Codex {
			a.codex = r
		} else {
			a.models = append(a.models, r)
		}
	}
	label(accounts)
	order := []pool.State{pool.Blocked, pool.Benched, pool.Full, pool.OnCredits, pool.OK, pool.Paused, unknown}
	slices.SortStableFunc(accounts, func(a, b account) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.codex.State), slices.Index(order, b.codex.State)),
			cmp.Compare(cmp.Or(a.codex.ReturnsAt, math.MaxInt64), cmp.Or(b.codex.ReturnsAt, math.MaxInt64)),
			strings.Compare(a.label, b.label))
	})
	return accounts
}

// label gives each account the shortest label that tells it from the others.
func label(accounts []account) {
	owners := map[string]map[string]bool{}
	for _, a := range accounts {
		short := shortID(a.codex.Account)
		if owners[short] == nil {
			owners[short] = map[string]bool{}
		}
		owners[short][a.codex.Account] = true
	}
	uses := map[string]int{}
	for i := range accounts {
		r := &accounts[i].codex
		id := shortID(r.Account)
		if len(owners[id]) > 1 {
			id = r.Account
		}
		accounts[i].label = cmp.Or(r.Name, id)
		uses[accounts[i].label]++
	}
	for i := range accounts {
		if a := &accounts[i]; uses[a.label] > 1 && a.codex.Seat != "" {
			a.label += "/" + a.codex.Seat
		}
	}
}

// cutLabel cuts in the middle, since labels often differ only at their ends.
func cutLabel(label string, width int) string {
	width = max(width, 8)
	excess := columns.StringWidth(label) - width
	if excess <= 0 {
		return label
	}
	head := columns.Truncate(label, width/2, "")
	return head + "…" + columns.TruncateLeft(label, columns.StringWidth(head)+excess+1, "")
}
