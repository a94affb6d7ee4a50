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

// An event holds no pointer, so the collector ignores the agenda.
type event struct {
	at      machine.Time
	subject int32 // a rank, a segment or a link
	kind    eventKind
}

// An agenda gives events in order of time, and those of one time in the order
// they were added. It is a radix heap: bucket i holds the events whose time
// first differs from now in bit i-1, so all access is sequential.
type agenda struct {
	now     machine.Time
	buckets [64][]event
	filled  uint64 // a bit for each bucket that has events
	taken   int    // from bucket 0
}

// add takes an event that is not in the past.
func (a *agenda) add(e event) {
	i := bits.Len64(uint64(e.at ^ a.now))
	a.buckets[i] = append(a.buckets[i], e)
	a.filled |= 1 << i
}

// take returns the next event of the present instant.
func (a *agenda) take() (e event, ok bool) {
	if a.taken == len(a.buckets[0]) {
		a.buckets[0], a.taken = a.buckets[0][:0], 0
		return e, false
	}
	a.taken++
	return a.buckets[0][a.taken-1], true
}

// advance moves on to the next instant that has events, if there is one. The
// present one must have none left.
func (a *agenda) advance() bool {
	if a.filled &^= 1; a.filled == 0 {
		return false
	}
	i := bits.TrailingZeros64(a.filled)
	nearest := a.buckets[i]
	a.buckets[i], a.filled, a.now = nearest[:0], a.filled&^(1<<i), nearest[0].at
	for _, e := range nearest {
		a.now = min(a.now, e.at)
	}
	for _, e := range nearest {
		a.add(e)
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
