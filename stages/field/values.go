package field

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on copied strings, in bytes.
const (
	MaxIdentifier = 128
	MaxWord       = 64
	MaxName       = 64
)

// MaxFamilies bounds the limit families of one record, and of one account.
const MaxFamilies = 32

// Allows reports whether a string field of this type may hold s. The alphabets
// leave out prose, e-mail addresses, quotes and terminal escapes, and no type
// takes a string with a key or a token in it.
func (t Type) Allows(s string) bool {
	switch t {
	case Identifier:
		return spelledFrom(s, &identifierBytes, MaxIdentifier)
	case Word:
		return spelledFrom(s, &wordBytes, MaxWord)
	case Name:
		return s != "" && len(s) <= MaxName && utf8.ValidString(s) && !holdsSecret(s, false) &&
			!strings.ContainsFunc(s, func(r rune) bool { return r == '@' || !unicode.IsPrint(r) })
	default:
		return false
	}
}

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

var (
	wordBytes       = alphabet(lowerAndDigits + "_.-")
	identifierBytes = alphabet(lowerAndDigits + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.-:/+=")
)

func alphabet(letters string) (set [256]bool) {
	for _, b := range []byte(letters) {
		set[b] = true
	}
	return set
}

func spelledFrom(s string, set *[256]bool, limit int) bool {
	if s == "" || len(s) > limit {
		return false
	}
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return !holdsSecret(s, true)
}

// Overflow stands for every value of a field past its cap.
const Overflow = "_overflow"
