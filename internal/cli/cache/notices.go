package cache

import "github.com/quotalog/quotalog/pipeline"

// maxHeld bounds the notices that wait. A run with more tells of them at once.
const maxHeld = 10_000

// notices holds skips back while their run may still be given up, since the next one would repeat them.
type notices struct {
	tell    func(pipeline.Skip)
	holding bool
	held    []pipeline.Skip
}

func (n *notices) add(notice pipeline.Skip) {
	if n.held = append(n.held, notice); !n.holding || len(n.held) >= maxHeld {
		n.release()
	}
}

func (n *notices) release() {
	for _, notice := range n.held {
		n.tell(notice)
	}
	n.holding, n.held = false, n.held[:0]
}
