package model

import (
	"math/bits"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

type eventKind uint8

const (
	rankResumes eventKind = iota
	segmentMoves
	linkFrees
)

// An event holds no pointer, so the collector ignores the queue.
type event struct {
	at      machine.Time
	subject int32 // a rank, a segment or a link
	kind    eventKind
}

// An eventQueue gives events in order of time, and those of one time in the order
// they were added. It is a radix heap: bucket i holds the events whose time
// first differs from now in bit i-1, so all access is sequential.
type eventQueue struct {
	now     machine.Time
	buckets [64][]event
	filled  uint64 // a bit for each bucket that has events
	taken   int    // from bucket 0
}

// add takes an event that is not in the past.
func (q *eventQueue) add(e event) {
	i := bits.Len64(uint64(e.at ^ q.now))
	q.buckets[i] = append(q.buckets[i], e)
	q.filled |= 1 << i
}

// take returns the next event of the present instant.
func (q *eventQueue) take() (e event, ok bool) {
	if q.taken == len(q.buckets[0]) {
		q.buckets[0], q.taken = q.buckets[0][:0], 0
		return e, false
	}
	q.taken++
	return q.buckets[0][q.taken-1], true
}

// batchSize is how many events' memory a core can fetch at once.
const batchSize = 32

// batch returns the next events of the present instant, once for every batchSize that are taken.
func (q *eventQueue) batch() []event {
	if q.taken%batchSize != 0 {
		return nil
	}
	return q.buckets[0][q.taken:min(q.taken+batchSize, len(q.buckets[0]))]
}

// advance moves on to the next instant that has events, if there is one. The
// present one must have none left.
func (q *eventQueue) advance() bool {
	if q.filled &^= 1; q.filled == 0 {
		return false
	}
	i := bits.TrailingZeros64(q.filled)
	nearest := q.buckets[i]
	q.buckets[i], q.filled, q.now = nearest[:0], q.filled&^(1<<i), nearest[0].at
	for _, e := range nearest {
		q.now = min(q.now, e.at)
	}
	for _, e := range nearest {
		q.add(e)
	}
	return true
}

// A rankHeap gives the lowest rank first.
type rankHeap []int32

func (h *rankHeap) push(rank int32) {
	ranks := append(*h, rank)
	i := len(ranks) - 1
	for ; i > 0 && ranks[(i-1)/2] > rank; i = (i - 1) / 2 {
		ranks[i] = ranks[(i-1)/2]
	}
	ranks[i], *h = rank, ranks
}

func (h *rankHeap) pop() int32 {
	ranks, last := *h, len(*h)-1
	lowest, moved := ranks[0], ranks[last]
	i := 0
	for child := 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && ranks[child+1] < ranks[child] {
			child++
		}
		if moved < ranks[child] {
			break
		}
		ranks[i] = ranks[child]
	}
	ranks[i], *h = moved, ranks[:last]
	return lowest
}
