package quota

// pace is the first reading of a window's current cycle.
type pace struct {
	At   int64   `json:"at"`
	Used float64 `json:"used"`
}

// notePace takes in the reading that w has just been updated with.
func (w *Window) notePace(at int64) {
	if w.Pace.At == 0 || w.used() < w.Pace.Used {
		w.Pace = pace{At: at, Used: w.used()}
	}
}

// exhaustsAt gives when the window fills, or 0 if that is not before its reset.
func (w *Window) exhaustsAt(now int64) int64 {
	gain, span := w.used()-w.Pace.Used, now-w.Pace.At
	if w.full() || gain < 5 || span < w.seconds()/20 {
		return 0
	}
	if at := now + int64((100-w.used())/gain*float64(span)); at < w.ResetAt {
		return at
	}
	return 0
}

// poolExhaustsAt gives when no account would be free, or 0.
func poolExhaustsAt([]member, int64) int64 { return 0 }
