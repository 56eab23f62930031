package source

import (
	"container/heap"
	"context"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/input/frame"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

// Totals counts what was read.
type Totals struct {
	Files, Bytes, Lines int64
	// Unfinished counts the files that end inside a gzip member.
	Unfinished int64
	// Newest is the latest time of any record.
	Newest time.Time
}

// Merger hands the frames of several files to a stage chain, in time order.
type Merger struct {
	Chain  slog.Handler
	OnSkip func(skip.Notice)
	// OnBatch, if set, is called between batches, when every cursor agrees
	// with what the chain has seen.
	OnBatch func() error
	// Until, if set, leaves out later records.
	Until time.Time
	Totals
}

// Merge reads inputs to their ends. A file that fails gets its Err set and
// stops no other; the error returned is the chain's or the context's.
func (m *Merger) Merge(ctx context.Context, inputs []*Input) error {
	waiting := make([]*stream, len(inputs))
	for i, in := range inputs {
		waiting[i] = &stream{Input: in, rank: i}
	}
	slices.SortStableFunc(waiting, func(a, b *stream) int { return a.Earliest().Compare(b.Earliest()) })
	var active streams
	defer func() {
		for _, s := range slices.Concat(active, waiting) {
			s.close()
		}
	}()

	for len(active)+len(waiting) > 0 {
		if len(waiting) > 0 && (len(active) == 0 || !waiting[0].Earliest().After(active[0].head())) {
			for _, s := range waiting[:min(len(waiting), 1+runtime.GOMAXPROCS(0))] {
				s.open(ctx)
			}
			heap.Push(&active, waiting[0])
			waiting = waiting[1:]
		}
		more, err := m.step(ctx, active[0])
		if err != nil {
			return err
		}
		if more {
			heap.Fix(&active, 0)
		} else {
			heap.Pop(&active).(*stream).close()
		}
	}
	return nil
}

// End tells the chain that the input is over.
func (m *Merger) End(ctx context.Context) error {
	end := frame.Frame{Kind: turn.End, Time: m.Newest}
	return m.Chain.Handle(ctx, end.Record())
}

// streams is a heap by the time of each one's next item.
type streams []*stream

func (h streams) Len() int      { return len(h) }
func (h streams) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *streams) Push(s any)   { *h = append(*h, s.(*stream)) }

func (h streams) Less(i, j int) bool {
	order := h[i].head().Compare(h[j].head())
	return order < 0 || order == 0 && h[i].rank < h[j].rank
}

func (h *streams) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
