package quota

import "github.com/quotalog/quotalog/stages/turn"

func isTrue(flag *bool) bool { return flag != nil && *flag }

func usable(c turn.Credits) bool {
	return isTrue(c.Unlimited) || isTrue(c.Has) && (c.Balance == nil || *c.Balance > 0)
}

// gained reports whether usable credits have appeared or grown.
func gained(before, now turn.Credits) bool {
	grown := before.Balance != nil && now.Balance != nil && *now.Balance > *before.Balance
	return usable(now) && (!usable(before) || grown || isTrue(now.Unlimited) && !isTrue(before.Unlimited))
}

// hasCredits reports whether the limit can go on with a full window.
func (l *Limit) hasCredits() bool { return usable(l.Credits) && !l.CreditsFailed }

// creditsOf gives the credits that t tells of, which count for codex alone.
func (l *Limit) creditsOf(t *turn.Turn) turn.Credits {
	if l.Family != turn.Codex {
		return turn.Credits{}
	}
	return t.Credits
}

func (l *Limit) readCredits(c turn.Credits) {
	if c == (turn.Credits{}) {
		return
	}
	if l.Block == nil || gained(l.Credits, c) {
		l.CreditsFailed = false
	}
	l.Credits = c
}
