// Package forecast is a model of the pool: what each window holds, and how
// demand moves through the week. Run forward, it says when the pool will be
// empty. Run over the past, it says what other accounts would have changed.
//
// It reads what the rules conclude, and they never read it. Its answers rest on
// the last 28 days alone, so a run that started earlier gives the same ones.
// Times are Unix seconds. docs/forecast.md has the method and the backtest.
package forecast

// Lengths of time, in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day

	// Memory is how far back the model looks.
	Memory = 28 * day
)
