package forecast

// nominalPrice stands for a turn's cost where no turn has one. All amounts are
// then multiples of it, so its value does not matter.
const nominalPrice = 0.1

// work is what some turns used.
type work struct {
	USD float32 `json:"usd,omitzero"`
	// Unpriced counts the turns that had no cost, of a model whose price is not known either.
	Unpriced float32 `json:"unpriced,omitzero"`
}

func (w *work) add(more work) {
	w.USD += more.USD
	w.Unpriced += more.Unpriced
}

// value gives the work in dollars, with a price for each turn that had none.
func (w work) value(price float64) float64 { return float64(w.USD) + float64(w.Unpriced)*price }
