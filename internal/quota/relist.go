package quota

import (
	"cmp"
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Relist applies listings to a snapshot from elsewhere: it gives the rows their names, and
// takes out those that are ignored. It returns the listings that fit no account, or several.
func Relist(s *pool.Snapshot, listings []Listing) []pool.Misfit {
	if len(listings) == 0 {
		return nil
	}
	var p Pool
	for _, row := range s.Rows {
		p.Accounts = append(p.Accounts, &Account{ID: row.Account, Seat: row.Seat})
	}
	slices.SortStableFunc(p.Accounts, func(a, b *Account) int { return cmp.Compare(a.ID, b.ID) })
	p.List(listings)

	rows := s.Rows
	s.Rows, s.Totals = nil, pool.Totals{State: s.Totals.State, ExhaustsAt: s.Totals.ExhaustsAt}
	for _, row := range rows {
		listing := p.listing(&Account{ID: row.Account, Seat: row.Seat})
		if listing.Ignore {
			continue
		}
		row.Name = cmp.Or(listing.Name, row.Name)
		if s.Rows = append(s.Rows, row); row.Family == turn.Codex {
			s.Totals.Add(&row)
		}
	}
	return p.fittedRoster().misfits
}
