package quota

// Listing is what the operator says about an account.
type Listing struct {
	// ID is the account_id of entries.
	ID string
	// Seat narrows the listing to one seat of the workspace.
	Seat string
	// Name is the alias that entries carry as account_name.
	Name string
	// Ignore takes the account out of the pool. Its events still give entries.
	Ignore bool
}

type seatKey struct{ id, seat string }

// Roster holds the listings. The zero value lists nobody.
type Roster map[seatKey]Listing

// NewRoster indexes listings.
func NewRoster(listings []Listing) Roster {
	r := Roster{}
	for _, l := range listings {
		r[seatKey{l.ID, l.Seat}] = l
	}
	return r
}

// lookup prefers a seat's own listing to its workspace's.
func (r Roster) lookup(id, seat string) (Listing, bool) {
	if l, ok := r[seatKey{id, seat}]; ok {
		return l, true
	}
	l, ok := r[seatKey{id, ""}]
	return l, ok
}
