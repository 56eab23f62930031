package forecast

import "math"

// never is a time that does not come.
const never = math.MaxInt64

// tank is a window, in dollars. One with no reset time starts with its next use.
type tank struct {
	size, left       float64
	seconds, resetAt int64
	// fills, if not nil, gets the time at which the tank is empty, unless it is renewed first.
	fills *int64
}

// stock is an account: its windows, and the time until which it is out whatever they hold.
type stock struct {
	tanks    []tank
	outUntil int64
	// endless marks an account that goes on with credits.
	endless bool
	room    float64
	// firstTurn is how much it takes to start a window.
	firstTurn float64
}

// settle renews the windows that are due, finds the room, and gives the next
// time at which that can grow.
func (s *stock) settle(now int64) (next int64) {
	room := math.MaxFloat64
	next = never
	for i := range s.tanks {
		t := &s.tanks[i]
		if t.resetAt > now {
			next = min(next, t.resetAt)
		} else if t.resetAt != 0 {
			t.left, t.resetAt, t.fills = t.size, 0, nil
		}
		if t.left < room {
			room = t.left
		}
	}
	switch {
	case s.outUntil > now:
		room, next = 0, s.outUntil
	case s.endless || len(s.tanks) == 0:
		room = math.Inf(1)
	case room < 0:
		room = 0
	}
	s.room = room
	return next
}

func (s *stock) spend(now int64, amount float64) {
	for i := range s.tanks {
		t := &s.tanks[i]
		t.left -= amount
		if t.resetAt == 0 && (t.size-t.left >= s.firstTurn || t.left <= 0) {
			t.resetAt = now + t.seconds
		}
	}
}

// supply is the pool as tanks that demand drains.
type supply []stock

// buffer is the memory of a supply, since a forecast is made every few minutes.
type buffer struct {
	tanks  []tank
	stocks supply
}

// copy gives a supply that drains apart from p, and notes no fills.
func (b *buffer) copy(p supply) supply {
	b.tanks, b.stocks = b.tanks[:0], append(b.stocks[:0], p...)
	for i, s := range p {
		for _, t := range s.tanks {
			t.fills = nil
			b.tanks = append(b.tanks, t)
		}
		b.stocks[i].tanks = b.tanks[len(b.tanks)-len(s.tanks):]
	}
	return b.stocks
}

// settle gives the pool's room, and the next time at which that can grow.
func (p supply) settle(now int64) (room float64, next int64) {
	next = never
	for i := range p {
		next = min(next, p[i].settle(now))
		room += p[i].room
	}
	return room, next
}

// spend shares an amount out in proportion to the accounts' room.
func (p supply) spend(now int64, amount, room float64) {
	if amount <= 0 {
		return
	}
	share := min(amount/room, 1)
	for i := range p {
		switch s := &p[i]; {
		case s.room == 0:
		case math.IsInf(s.room, 1): // credits pay only once the windows are full
			p.spendOnCredit(now, amount)
			return
		default:
			s.spend(now, s.room*share)
		}
	}
}

// spendOnCredit shares an amount out as if no account had credits, and lets them pay the rest.
func (p supply) spendOnCredit(now int64, amount float64) {
	room := 0.0
	for i := range p {
		if s := &p[i]; math.IsInf(s.room, 1) {
			s.room = 0
			for j, t := range s.tanks {
				if j == 0 || t.left < s.room {
					s.room = max(t.left, 0)
				}
			}
		}
		room += p[i].room
	}
	p.spend(now, amount, room)
}

func (p supply) noteFills(now int64) {
	for i := range p {
		for j := range p[i].tanks {
			if t := &p[i].tanks[j]; t.fills != nil && t.left <= 0 {
				*t.fills, t.fills = now, nil
			}
		}
	}
}

// drain serves demand at a rate from one time to another. It gives the first time
// at which the pool was empty, or 0, and the seconds for which it was.
func (p supply) drain(now, to int64, rate float64) (emptyAt, seconds int64) {
	for now < to {
		room, next := p.settle(now)
		// While there is room, a reset can wait for the next step.
		if amount := rate * float64(to-now); amount < room {
			p.spend(now, amount, room)
			break
		}
		next = min(next, to)
		amount := rate * float64(next-now)
		if room > 0 {
			p.spend(now, amount, room)
		}
		if amount >= room {
			if room > 0 {
				now += int64(room / rate)
			}
			p.noteFills(now)
			if emptyAt == 0 {
				emptyAt = now
			}
			seconds += next - now
		}
		now = next
	}
	return emptyAt, seconds
}
