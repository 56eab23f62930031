package quota

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/stages/pool"
)

// Listing is what the operator says about an account; see stages.Account.
type Listing struct {
	ID, Seat, Name string
	Ignore         bool
}

// Listings converts the accounts of package stages, which this one cannot import.
func Listings[A ~struct {
	ID, Seat, Name string
	Ignore         bool
}](accounts []A) []Listing {
	listings := make([]Listing, len(accounts))
	for i, a := range accounts {
		listings[i] = Listing(a)
	}
	return listings
}

type seatKey struct{ id, seat string }

// roster holds the listings, and what they come to with the accounts known now.
type roster struct {
	listings []Listing

	fitted bool
	// byID has the listings under their whole ids.
	byID map[seatKey]Listing
	// unseen are the listed accounts that have no state.
	unseen  []*Account
	misfits []pool.Misfit
}

// List sets the operator's listings.
func (p *Pool) List(listings []Listing) {
	// Of two that fit one account, the longer id comes later, and stands.
	p.roster.listings = slices.SortedStableFunc(slices.Values(listings), func(a, b Listing) int { return cmp.Compare(len(a.ID), len(b.ID)) })
	p.regroup()
}

// regroup notes that accounts have come or gone.
func (p *Pool) regroup() { p.roster.fitted, p.summariesComplete = false, false }

// listing prefers a seat's own listing to its workspace's.
func (p *Pool) listing(a *Account) Listing {
	if len(p.roster.listings) == 0 {
		return Listing{}
	}
	r := p.fittedRoster()
	if l, ok := r.byID[seatKey{a.ID, a.Seat}]; ok {
		return l
	}
	return r.byID[seatKey{a.ID, ""}]
}

func (p *Pool) fittedRoster() *roster {
	r := &p.roster
	if r.fitted {
		return r
	}
	*r = roster{listings: r.listings, fitted: true, byID: map[seatKey]Listing{}}
	var keys []seatKey
	for _, l := range r.listings {
		switch fits := p.fits(l.ID); {
		case len(fits) == 1:
			l.ID = fits[0]
		case len(fits) > 1 || partOfUUID(l.ID):
			r.misfits = append(r.misfits, pool.Misfit{ID: l.ID, Fits: fits})
			continue
		}
		key := seatKey{l.ID, l.Seat}
		if _, twice := r.byID[key]; !twice {
			keys = append(keys, key)
		}
		r.byID[key] = l
	}
	for _, key := range keys {
		_, seats := p.seats(key.id)
		seen := slices.ContainsFunc(seats, func(a *Account) bool { return key.seat == "" || a.Seat == "" || a.Seat == key.seat })
		if !seen && !r.byID[key].Ignore {
			r.unseen = append(r.unseen, &Account{ID: key.id, Seat: key.seat})
		}
	}
	return r
}

// fits gives the ids of the pool that start with prefix, or the one that equals it.
func (p *Pool) fits(prefix string) (ids []string) {
	from, exact := p.seats(prefix)
	if len(exact) > 0 {
		return []string{prefix}
	}
	for _, a := range p.Accounts[from:] {
		if !strings.HasPrefix(a.ID, prefix) {
			break
		}
		if !p.stranger(a) {
			ids = append(ids, a.ID)
		}
	}
	return slices.Compact(ids)
}

// partOfUUID reports whether id is only the start of a UUID.
func partOfUUID(id string) bool {
	const shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	asShape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdef", r) {
			return 'x'
		}
		return r
	}, strings.ReplaceAll(id, "x", "?"))
	return len(id) < len(shape) && strings.HasPrefix(shape, asShape)
}
