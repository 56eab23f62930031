package field

import (
	"math/rand/v2"
	"strings"
	"sync/atomic"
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
	if s == "" {
		return false
	}
	slot := &recentlyAllowed[(((len(s)*31+int(s[0]))*31+int(s[len(s)/2]))*31+int(s[len(s)-1])+len(t)*97)%len(recentlyAllowed)]
	if known := slot.Load(); known != nil && known.text == s && known.as == t {
		return true
	}
	ok := t.check(s)
	if ok && rand.N(16) == 0 { // what recurs gets in soon, and a request's id seldom
		slot.Store(&allowed{t, s})
	}
	return ok
}

// recentlyAllowed saves checking the few accounts, models and plans again for each record.
var recentlyAllowed [2048]atomic.Pointer[allowed]

type allowed struct {
	as   Type
	text string
}

func (t Type) check(s string) bool {
	switch t {
	case Identifier:
		return spelledFrom(s, &identifierBytes, MaxIdentifier)
	case Word:
		return spelledFrom(s, &wordBytes, MaxWord)
	case Name:
		return len(s) <= MaxName && utf8.ValidString(s) && !holdsSecret(s, false) &&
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
	if len(s) > limit {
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
