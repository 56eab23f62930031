package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// member is what a Membership turn says of an account.
type member struct {
	Account string `json:"account"`
	Seat    string `json:"seat,omitzero"`
	Alias   string `json:"alias,omitzero"`
	Plan    string `json:"plan,omitzero"`
	turn.Member
}

// identify says in t whose turn it is.
func (m *member) identify(t *turn.Turn) { t.Account, t.Seat, t.Plan = m.Account, m.Seat, m.Plan }

func (m member) with(standing turn.Standing) member {
	m.Member = turn.Member{Standing: standing}
	return m
}

// change is a member from a time on. Handle is the row's id.
type change struct {
	At     instant `json:"at"`
	Handle string  `json:"handle"`
	member
}

func (c change) turn() *turn.Turn {
	t := &turn.Turn{Kind: turn.Membership, Handle: c.Handle, Alias: c.Alias, Member: &c.Member}
	c.identify(t)
	return t
}

// members is the pool, by handle.
type members map[string]member

func (m members) apply(c change) {
	if m[c.Handle] = c.member; c.Standing == turn.Removed {
		delete(m, c.Handle)
	}
}

// account is a row of the table accounts.
type account struct {
	handle string
	member
	created, deleted instant
}

var standings = map[string]turn.Standing{
	"active": turn.Active, "rate_limited": turn.Held, "quota_exceeded": turn.Held,
	"reauth_required": turn.LockedOut, "deactivated": turn.LockedOut,
}

func readAccounts(q queries) (all []account, err error) {
	have, err := q.columns("accounts")
	if err != nil {
		return nil, err
	}
	deleted := "null"
	if have[optionalColumn] {
		deleted = optionalColumn
	}
	err = q.each(func(r row) {
		text := func(column int) string { return string(r.bytes(column)) }
		a := account{handle: text(0), created: r.time(8), deleted: r.time(9)}
		a.member = member{Account: cmp.Or(text(1), a.handle), Seat: text(2), Alias: allowed(field.Name, text(3)), Plan: strings.ToLower(text(4))}
		// codex-lb routes to active accounts alone, so a status that is new to us is as a pause.
		a.Standing = cmp.Or(standings[strings.ToLower(text(5))], turn.Paused)
		if a.RefusedAt = r.int(7); a.RefusedAt != 0 || a.Standing == turn.Held {
			a.HeldUntil = r.int(6) // other rows can keep an old one
		}
		if a.deleted != never {
			a.Standing = turn.Removed
		}
		all = append(all, a)
	}, `select id, chatgpt_account_id, codex_installation_id, alias, plan_type, cast(status as text), reset_at, blocked_at, created_at, `+
		deleted+` from accounts`)
	return all, err
}

// allowed keeps an address or a secret out of the state and the journal.
func allowed(as field.Type, text string) string {
	if as.Allows(text) {
		return text
	}
	return ""
}

// dating says when changes took place, since the table keeps no history.
type dating struct {
	// No change is dated outside of these.
	earliest, now instant
	// watching says that the table was seen before, so that a change is dated when it is
	// seen. Otherwise a status is dated just after the account's last row.
	watching bool
}

// changesSince gives what has made the table of the pool that was known, in order.
func changesSince(q queries, known members, d dating) ([]change, error) {
	accounts, err := readAccounts(q)
	if err != nil {
		return nil, err
	}
	var changes []change
	var rows map[string]rowTimes
	gone := maps.Clone(known)
	for _, a := range accounts {
		delete(gone, a.handle)
		was, isKnown := known[a.handle]
		if a.member == was || !isKnown && a.Standing == turn.Removed && d.watching {
			continue
		}
		if rows == nil {
			if rows, err = readRowTimes(q, d.now); err != nil {
				return nil, err
			}
		}
		changes = append(changes, d.steps(was, a, rows[a.handle])...)
	}
	for handle, was := range gone {
		changes = append(changes, change{max(d.earliest, d.now), handle, was.with(turn.Removed)})
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.At, b.At), strings.Compare(a.Handle, b.Handle)) })
	return changes, nil
}

// steps leads from what an account was, if anything, to what it is.
func (d dating) steps(was member, a account, rows rowTimes) (steps []change) {
	earliest := d.earliest
	add := func(at instant, m member) {
		if m != was {
			earliest, was = max(min(at, d.now), earliest), m
			steps = append(steps, change{earliest, a.handle, m})
		}
	}
	seen := rows.last + 1
	if d.watching {
		seen = d.now
	}

	if was.Account != "" && (was.Account != a.Account || was.Seat != a.Seat) {
		add(seen, was.with(turn.Removed))
		add(seen, a.with(turn.Active))
	} else if was.Account == "" {
		joined := a.created
		if d.watching {
			joined += second // it is cut to the second, and must not go back before the last look
		}
		// Postgres fills created_at in by its own time zone, and a merge hands an account older rows.
		add(min(joined, rows.first), a.with(turn.Active))
	}
	if a.RefusedAt != was.RefusedAt && a.RefusedAt != 0 {
		refused := a.member
		if a.Standing != turn.Held && a.Standing != turn.Active {
			refused.Standing = was.Standing
		}
		// The end of that second, so that it follows the turns which filled the window.
		add(instant(a.RefusedAt+1)*second-1, refused)
	}
	if a.Standing == turn.Removed && !d.watching {
		seen = a.deleted
	}
	add(seen, a.member)
	return steps
}

// rowTimes are the stamps of an account's first and last rows; forever and never if it has none.
type rowTimes struct{ first, last instant }

// readRowTimes gives every account's, up to now.
func readRowTimes(q queries, now instant) (map[string]rowTimes, error) {
	sql := "select a.id"
	for _, t := range []table{usageHistory, requestLogs} {
		// A range, so that Postgres cannot choose to search the index of all stamps for the account.
		for _, order := range []string{"account_id, STAMP", "account_id desc, STAMP desc"} {
			sql += t.sql(`, (select STAMP from TABLE where account_id between a.id and a.id and STAMP < $1 order by ` + order + ` limit 1)`)
		}
	}
	all := map[string]rowTimes{}
	return all, q.each(func(r row) {
		times := rowTimes{forever, never}
		for column := 1; column < r.width(); column++ {
			if at := r.time(column); at != never {
				times = rowTimes{min(times.first, at), max(times.last, at)}
			}
		}
		all[string(r.bytes(0))] = times
	}, sql+" from accounts a", now+1)
}
