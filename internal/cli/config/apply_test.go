package config

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/pool"
)

func TestApplyNamesAndIgnoresTheAccountsOfASnapshot(t *testing.T) {
	row := func(account, seat, name string) pool.Row {
		return pool.Row{Account: account, Seat: seat, Name: name, Family: "codex", State: pool.OK}
	}
	s := pool.Snapshot{Rows: []pool.Row{row("aaaa", "1", ""), row("aaaa", "2", ""), row("bbbb", "3", ""), row("cccc", "4", "theirs")}}
	Apply([]stages.Account{{ID: "aa", Seat: "2", Name: "seat"}, {ID: "aaaa", Name: "team"}, {ID: "b", Ignore: true}}, &s)
	assert.Equal(t, []pool.Row{row("aaaa", "1", "team"), row("aaaa", "2", "seat"), row("cccc", "4", "theirs")}, s.Rows)
	assert.Equal(t, pool.Totals{Accounts: 3, Available: 3}, s.Totals)
}
