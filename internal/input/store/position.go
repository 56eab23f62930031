package store

import (
	"slices"

	"github.com/quotalog/quotalog/pipeline/state"
)

// positions holds each store's position under its name.
var positions = state.Declare[map[string]*position]("stores", 1)

// position says what has been emitted of one store.
type position struct {
	// Begun says that the Census has been. Without it, nothing else counts.
	Begun bool `json:"begun,omitzero"`
	// Start is where history begins: no earlier row was asked for.
	Start instant `json:"start,omitzero"`
	// Last is the time of the latest record, and Told the date of the latest change.
	Last instant `json:"last,omitzero"`
	Told instant `json:"told,omitzero"`

	Members members `json:"members,omitempty"`
	// Readings holds each account's latest reading of each family.
	Readings map[string][]*latest `json:"readings,omitempty"`
	// Covers tells the rows that were emitted. Each has more ids than the one before, and an earlier time.
	Covers covers `json:"covers,omitempty"`
	// Proof is what [Source.Intact] compares.
	Proof proof `json:"proof,omitzero"`
}

func positionIn(s *state.State, store string) *position {
	all := positions.In(s)
	if *all == nil {
		*all = map[string]*position{}
	}
	if (*all)[store] == nil {
		(*all)[store] = &position{}
	}
	pos := (*all)[store]
	if pos.Members == nil {
		pos.Members = members{}
	}
	if pos.Readings == nil {
		pos.Readings = map[string][]*latest{}
	}
	return pos
}

// Forget drops every store's position, and reports whether there was one. A
// store that comes back later joins the state as a new one does.
func Forget(s *state.State) bool {
	all := positions.In(s)
	had := len(*all) > 0
	*all = nil
	return had
}

// cover is the rows that a survey found, as far as they are stamped up to Through. Rows are
// read in the order of their stamps, but only ids tell which of them are new.
type cover struct {
	Marks   marks   `json:"marks"`
	Through instant `json:"through"`
}

type covers []cover

func (all covers) have(t table, id int64, at instant) bool {
	for i := range all {
		if at <= all[i].Through && all[i].Marks[t].has(id) {
			return true
		}
	}
	return false
}

// advance moves the newest cover on, and drops those that it then includes.
func (all *covers) advance(through instant) {
	newest := len(*all) - 1
	(*all)[newest].Through = through
	for ; newest > 0 && (*all)[newest-1].Through <= through; newest-- {
		*all = slices.Delete(*all, newest-1, newest)
	}
}

type marks [tableCount]mark

// mark is a set of a table's ids: all up to Top, but for Holes.
type mark struct {
	Top int64 `json:"top,omitzero"`
	// Holes are the recent ids that had no row, as one that is not committed yet has
	// none, or whose row was too fresh to be read. They are in order.
	Holes []int64 `json:"holes,omitempty"`
	// TopAt is the stamp of the row Top. If that changes, its id and others were used again.
	TopAt instant `json:"top_at,omitzero"`
	// Newest is the latest believable stamp in the set.
	Newest instant `json:"newest,omitzero"`
}

func (m *mark) has(id int64) bool {
	if len(m.Holes) == 0 || id < m.Holes[0] {
		return id <= m.Top
	}
	_, isHole := slices.BinarySearch(m.Holes, id)
	return id <= m.Top && !isHole
}

// solid gives the id up to which the set lacks none.
func (m *mark) solid() int64 {
	if len(m.Holes) > 0 {
		return min(m.Top, m.Holes[0]-1)
	}
	return m.Top
}
