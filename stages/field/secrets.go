package field

import (
	"math/bits"
	"slices"
	"strings"
)

// secretMark is how a kind of key or token starts.
type secretMark struct {
	text string
	// needs says what else must be true, since ordinary words can hold the mark.
	needs evidence
}

type evidence uint8

const (
	// nothing is for a mark that no ordinary id has.
	nothing evidence = iota
	// ownWord is for one that can be the end of a word, as in task-1 or abort_error.
	ownWord
	// randomRest is for one that can start an ordinary name too.
	randomRest
)

var secretMarks = slices.Concat(
	marks(nothing, "eyJ", "sk-proj-", "sk-svcacct-", "sk-clb-", "sk-ant-", "sk_live_", "github_pat_", "glpat-", "xoxb-", "xoxp-"),
	marks(ownWord, "sk-", "SK-", "eyj", "rt_", "rt.1.", "ghp_", "gho_", "ghs_", "ghu_", "AIza", "AKIA", "Bearer", "bearer"),
	marks(randomRest, "sk_", "sk-admin-", "hf_", "sess-", "ya29."),
)

func marks(needs evidence, texts ...string) (all []secretMark) {
	for _, text := range texts {
		all = append(all, secretMark{text, needs})
	}
	return all
}

// marksWith has, for each of a mark's first three places and each byte, a bit
// for every mark with that byte there. It rules out nearly all places at once.
var marksWith = func() (table [3][256]uint64) {
	for i, mark := range secretMarks {
		for place := range table {
			table[place][mark.text[place]] |= 1 << i
		}
	}
	return table
}()

// holdsSecret looks for an API key, a JWT or a refresh token anywhere in s.
// Clients choose request ids, models and their own names, so for those a mark
// alone can be enough. In an operator's label only a whole secret counts.
func holdsSecret(s string, markIsEnough bool) bool {
	for i := 0; i+2 < len(s); i++ {
		for maybe := marksWith[0][s[i]] & marksWith[1][s[i+1]] & marksWith[2][s[i+2]]; maybe != 0; maybe &= maybe - 1 {
			mark := secretMarks[bits.TrailingZeros64(maybe)]
			rest, found := strings.CutPrefix(s[i:], mark.text)
			standsOut := mark.needs == nothing || mark.needs == ownWord && !endsWord(s[:i], mark.text)
			if found && (markIsEnough && standsOut || isRandom(rest)) {
				return true
			}
		}
	}
	return false
}

// endsWord reports whether the mark can be the end of the word before it. Only a vowel comes before "sk" in one.
func endsWord(before, mark string) bool {
	if before == "" {
		return false
	}
	last := before[len(before)-1] | 0x20 // in lower case
	if strings.EqualFold(mark, "sk-") {
		return strings.IndexByte("aeiou", last) >= 0
	}
	return 'a' <= last && last <= 'z'
}

// isRandom reports whether s starts with a run that is as long as a key, and
// has much of both cases. Words have few capitals, and hex ids only one case.
func isRandom(s string) bool {
	const shortestKey, usualKey = 32, 48
	if len(s) < shortestKey {
		return false
	}
	var upper, lower int
	s = s[:min(len(s), usualKey)]
	for _, b := range []byte(s) {
		switch {
		case 'A' <= b && b <= 'Z':
			upper++
		case 'a' <= b && b <= 'z':
			lower++
		}
	}
	return min(upper, lower) >= len(s)/6
}
