package poolsim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Shape gives the traffic in an hour since Start, relative to its usual level.
type Shape func(rng *rand.Rand, hour int, previous float64) float64

// Steady is the same at all hours.
func Steady(*rand.Rand, int, float64) float64 { return 1 }

// Shifting moves to a new level every three hours or so, and knows no calendar.
func Shifting(rng *rand.Rand, hour int, previous float64) float64 {
	if hour > 0 && rng.IntN(3) > 0 {
		return previous
	}
	return uneven(rng, 0.6)
}

// Workdays runs from nine to six on weekdays, in uneven hours, with a lull at
// noon. Its time zone is eight hours behind UTC, so its days straddle midnight.
func Workdays(rng *rand.Rand, hour int, _ float64) float64 {
	local := hour + 168 - 8
	switch h := local % 24; {
	case local/24%7 >= 5, h < 9, h >= 18:
		return 0
	case h == 12:
		return 1.2
	default:
		return 4 * uneven(rng, 0.4)
	}
}

// Team is working days, with jobs that run at all hours.
func Team(rng *rand.Rand, hour int, previous float64) float64 {
	return 0.7*Workdays(rng, hour, previous) + 0.3*uneven(rng, 0.6)
}

// uneven gives a log-normal number with a mean of 1.
func uneven(rng *rand.Rand, spread float64) float64 {
	return math.Exp(spread*rng.NormFloat64() - spread*spread/2)
}

type key struct{ id, name, client string }

// The first key sends half of the requests.
var keys = []key{{"key-1", "ci-bot", "codex_exec"}, {"key-1", "ci-bot", "codex_exec"}, {"key-2", "laptop", "codex_cli_rs"}, {"key-3", "", "opencode"}}

// A model uses a little more or less quota than its cost says.
var models = []struct {
	name          string
	price, factor float64
}{{"gpt-5.5", 1, 1}, {"gpt-5.6-sol", 1.6, 1.1}, {"gpt-5.4-mini", 0.4, 0.85}}

// meanCost is that of a turn, in dollars.
const meanCost = 0.1

type request struct {
	at          float64
	key         key
	model       string
	cost, quota float64
	priced      bool
	retries     int
}

// requests gives those of an hour, in order. Each key keeps to one model for the hour.
func (s *Scenario) requests(rng *rand.Rand, hour int, dollars float64) (all []request) {
	for _, k := range keys {
		m := models[rng.IntN(len(models))]
		gap := func() float64 { return rng.ExpFloat64() * meanCost * float64(len(keys)) / dollars }
		for part := gap(); part < 1; part += gap() {
			cost := meanCost * m.price * uneven(rng, 0.8)
			all = append(all, request{(float64(hour) + part) * 3600, k, m.name, cost, cost * m.factor * uneven(rng, 0.15), rng.Float64() >= s.Unpriced, s.Retries})
		}
	}
	slices.SortFunc(all, byTime)
	return all
}

func byTime(a, b request) int { return cmp.Compare(a.at, b.at) }
