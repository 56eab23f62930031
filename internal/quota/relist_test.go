package quota

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/stages/pool"
)

func TestRelistNamesAndIgnoresTheAccountsOfASnapshot(t *testing.T) {
	row := func(account, seat, name string) pool.Row {
		return pool.Row{Account: account, Seat: seat, Name: name, Family: "codex", State: pool.OK}
	}
	s := pool.Snapshot{Rows: []pool.Row{row("aaaa", "1", ""), row("aaaa", "2", ""), row("bbbb", "3", ""), row("cccc", "4", "theirs")}}
	misfits := Relist(&s, []Listing{{ID: "aa", Seat: "2", Name: "seat"}, {ID: "aaaa", Name: "team"}, {ID: "b", Ignore: true}})
	assert.Empty(t, misfits)
	assert.Equal(t, []pool.Row{row("aaaa", "1", "team"), row("aaaa", "2", "seat"), row("cccc", "4", "theirs")}, s.Rows)
	assert.Equal(t, pool.Totals{Accounts: 3, Available: 3}, s.Totals)
}

func TestRelistAppliesNoPrefixThatFitsSeveralAccounts(t *testing.T) {
	s := pool.Snapshot{Rows: []pool.Row{{Account: "ab"}, {Account: "aa"}}}
	assert.Equal(t, []pool.Misfit{{ID: "a", Fits: []string{"aa", "ab"}}}, Relist(&s, []Listing{{ID: "a", Ignore: true}}))
	assert.Len(t, s.Rows, 2)
}
