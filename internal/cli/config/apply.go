package config

import (
	"cmp"
	"strings"

	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Apply gives a snapshot from elsewhere the names of the accounts listed here,
// and takes out those that are ignored.
func Apply(accounts []stages.Account, s *pool.Snapshot) {
	if len(accounts) == 0 {
		return
	}
	rows := s.Rows
	s.Rows, s.Totals = nil, pool.Totals{State: s.Totals.State, ExhaustsAt: s.Totals.ExhaustsAt}
	for _, row := range rows {
		var best stages.Account
		for _, a := range accounts {
			fits := strings.HasPrefix(row.Account, a.ID) && (a.Seat == "" || a.Seat == row.Seat)
			if fits && cmp.Or(len(a.Seat)-len(best.Seat), len(a.ID)-len(best.ID)) > 0 {
				best = a
			}
		}
		if best.Ignore {
			continue
		}
		row.Name = cmp.Or(best.Name, row.Name)
		if s.Rows = append(s.Rows, row); row.Family == turn.Codex {
			s.Totals.Add(&row)
		}
	}
}
