package quota

// Listing is what the operator says about an account; see stages.Account.
type Listing struct {
	ID, Seat, Name string
	Ignore         bool
}

type seatKey struct{ id, seat string }

// Roster holds the listings. The zero value lists nobody.
type Roster map[seatKey]Listing

// Add lists an account.
func (r Roster) Add(l Listing) { r[seatKey{l.ID, l.Seat}] = l }

// lookup prefers a seat's own listing to its workspace's.
func (r Roster) lookup(id, seat string) (Listing, bool) {
	if l, ok := r[seatKey{id, seat}]; ok {
		return l, true
	}
	l, ok := r[seatKey{id, ""}]
	return l, ok
}
