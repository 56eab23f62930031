package notify

import (
	"cmp"
	"maps"

	"github.com/quotalog/quotalog/stages/pool"
)

// leeway is how far, in seconds, a time that was told may move before that is news.
const leeway = 10 * 60

// told is what the reader of a URL believes. The zero value is a pool with nothing wrong.
type told struct {
	Pool fact `json:"pool,omitzero"`
	// Blocks is keyed by account, seat and family.
	Blocks map[string]fact `json:"blocks,omitempty"`
}

// fact is the pool's state or a block's reason, with its end where that is known.
type fact struct {
	What  string `json:"what"`
	Until int64  `json:"until,omitzero"`
}

// stands reports whether one who knows f need not hear of now.
func (f fact) stands(now fact) bool {
	return f.What == now.What && max(f.Until-now.Until, now.Until-f.Until) <= leeway
}

func (t told) equal(other told) bool {
	return t.Pool == other.Pool && maps.Equal(t.Blocks, other.Blocks)
}

func keyOf(r *pool.Row) string { return r.Account + " " + r.Seat + " " + r.Family }

// news is how a picture differs from what was told.
type news struct {
	// was is the pool's state as it was told, and is set only if there is more to say of it.
	was pool.Health
	// rows holds the keys of the rows that have been blocked, or are back.
	rows map[string]bool
	// after is what the reader believes once it has the news. It also forgets
	// what needs no message, so it can differ when there is none.
	after told
}

func (n news) any() bool { return n.was != "" || len(n.rows) > 0 }

// compare finds the news. With everyBlock, that includes blocks other than logins, and returns.
func (t told) compare(p *picture, everyBlock bool) news {
	n := news{rows: map[string]bool{}, after: told{Pool: t.Pool, Blocks: map[string]fact{}}}
	known := fact{cmp.Or(t.Pool.What, string(pool.Healthy)), t.Pool.Until}
	now := fact{What: string(p.Totals.State)}
	if p.Totals.State == pool.Empty {
		now.Until = p.Totals.NextResetAt
	}
	if now.What != "" && !known.stands(now) {
		n.was, n.after.Pool = pool.Health(known.What), now
	}
	for i := range p.Rows {
		r := &p.Rows[i]
		key := keyOf(r)
		// An account may have gained its seat since.
		known := cmp.Or(t.Blocks[key], t.Blocks[keyOf(&pool.Row{Account: r.Account, Family: r.Family})])
		switch {
		case r.Block != nil && (everyBlock || r.Block.Reason == pool.ReasonAuth):
			if now := (fact{r.Block.Reason, r.ReturnsAt}); !known.stands(now) {
				n.rows[key], known = true, now
			}
			n.after.Blocks[key] = known
		case known == fact{} || !everyBlock:
		case r.Available():
			n.rows[key] = true
		default: // no longer blocked, but not back either
			n.after.Blocks[key] = known
		}
	}
	return n
}
