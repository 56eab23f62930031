package config

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quotalog/quotalog/internal/input/applog"
	"github.com/quotalog/quotalog/internal/quota"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/field"
)

func (l *loader) accounts(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode && !isEmpty(list) {
		return at(list, "accounts must be a list, with each item starting: - id: ACCOUNT_ID")
	}
	if len(list.Content) > quota.MaxAccounts {
		return at(list, "more than %d accounts", quota.MaxAccounts)
	}
	lines := map[stages.Account]int{}
	for _, node := range list.Content {
		a, err := account(node)
		if err != nil {
			return err
		}
		who := stages.Account{ID: a.ID, Seat: a.Seat}
		if line, twice := lines[who]; twice {
			return at(node, "this account is already listed on line %d", line)
		}
		lines[who], l.Accounts = node.Line, append(l.Accounts, a)
	}
	return nil
}

func account(node *yaml.Node) (a stages.Account, err error) {
	err = pairs(node, func(key, value *yaml.Node) error {
		text := strings.Join(strings.Fields(value.Value), " ")
		switch name := spelling(key); {
		case name != "id" && name != "seat" && name != "name" && name != "ignore":
			return unknownKey(key, name, []string{"id", "seat", "name", "ignore"})
		case isEmpty(value):
		case name == "id":
			if a.ID, a.Seat = splitID(text, a.Seat); !field.Identifier.Allows(a.ID) {
				return at(value, "id must be the account_id of entries or its start, such as 3f2b8c1e")
			}
		case name == "seat":
			if a.Seat = lowerIfHex(text[:min(len(text), quota.SeatLength)]); len(a.Seat) < quota.SeatLength || !field.Identifier.Allows(a.Seat) {
				return at(value, "seat must be the 8 characters that entries have")
			}
		case name == "name":
			if a.Name = text; !field.Name.Allows(text) {
				return at(value, "name goes into every entry, so it must be up to %d bytes of printable text, with no @", field.MaxName)
			}
		case value.Decode(&a.Ignore) != nil:
			return at(value, "ignore must be true or false")
		}
		return nil
	})
	if err == nil && a.ID == "" {
		err = at(node, "the account has no id")
	}
	return a, err
}

// splitID reads an id as people copy it: status puts a seat after a slash, and
// codex-lb's dashboard adds a suffix.
func splitID(text, seat string) (string, string) {
	if id, after, _ := strings.Cut(text, "/"); len(after) == quota.SeatLength && field.Identifier.Allows(after) {
		text, seat = id, cmp.Or(seat, lowerIfHex(after))
	}
	id := lowerIfHex(text)
	return cmp.Or(applog.AccountID(id), id), seat // an account with no workspace goes by codex-lb's own id
}

// lowerIfHex spells a UUID, or a part of one, as codex-lb does.
func lowerIfHex(id string) string {
	if lower := strings.ToLower(id); strings.Trim(lower, "0123456789abcdef-_") == "" {
		return lower
	}
	return id
}
