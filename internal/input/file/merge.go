package file

import (
	"cmp"
	"container/heap"
	"context"
	"runtime"
	"slices"
	"time"
)

// merge orders streams by the time of their next items. A stream stays closed
// until its earliest time comes near, so only those that overlap are open.
type merge struct {
	waiting []*stream
	active  streamHeap
}

func (m *merge) add(streams []*stream) {
	for i, s := range streams {
		s.rank = i
	}
	slices.SortStableFunc(streams, func(a, b *stream) int { return a.earliest.Compare(b.earliest) })
	m.waiting = streams
}

func (m *merge) waitingIsDue() bool {
	return len(m.waiting) > 0 && (len(m.active) == 0 || !m.waiting[0].earliest.After(m.active[0].head))
}

// head gives the time of the next item, or zero if that is not known yet.
func (m *merge) head() time.Time {
	if len(m.active) == 0 || m.waitingIsDue() {
		return time.Time{}
	}
	return m.active[0].head
}

// first gives the stream whose turn it is, or nil at the end.
func (m *merge) first(ctx context.Context) *stream {
	if m.waitingIsDue() {
		for _, s := range m.waiting[:min(len(m.waiting), openAhead())] {
			s.start(ctx)
		}
		heap.Push(&m.active, m.waiting[0])
		m.waiting[0], m.waiting = nil, m.waiting[1:]
	}
	if len(m.active) == 0 {
		return nil
	}
	return m.active[0]
}

// openAhead is how many files are started before their turn, so that no core idles between two.
func openAhead() int { return 1 + runtime.GOMAXPROCS(0) }

// reorder must follow a change of the first stream's head.
func (m *merge) reorder() { heap.Fix(&m.active, 0) }

func (m *merge) dropFirst() { heap.Pop(&m.active).(*stream).close() }

func (m *merge) close() {
	for _, s := range slices.Concat(m.active, m.waiting) {
		s.close()
	}
}

type streamHeap []*stream

func (h streamHeap) Len() int      { return len(h) }
func (h streamHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *streamHeap) Push(s any)   { *h = append(*h, s.(*stream)) }

func (h streamHeap) Less(i, j int) bool {
	return cmp.Or(h[i].head.Compare(h[j].head), h[i].rank-h[j].rank) < 0
}

func (h *streamHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
