package model

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/navette-mpi/navette/internal/base/prefetch"
	"github.com/navette-mpi/navette/internal/sim/machine"
)

type eventKind uint8

const (
	rankResumes eventKind = iota
	segmentMoves
	linkFrees
)

type event struct {
	at      machine.Time
	subject int32 // a rank, a segment or a link
	kind    eventKind
}

// An eventQueue gives events in order of time, and those of one time in the order they were added. It is a
// radix heap: an event lies at the level of the highest digit in which its time differs from now, in the bucket
// for its value of that digit. So it moves once a level at most, and a bucket of level 0 is an instant.
type eventQueue struct {
	now     machine.Time
	buckets [levels * radix]bucket
	filled  [levels]uint64 // a bit for each bucket that has events
	present *block         // what is left of this instant's bucket, which may fill again
	taken   int            // from that block
	free    *block
}

const (
	digitBits = 6
	radix     = 1 << digitBits
	levels    = (63 + digitBits - 1) / digitBits
)

// A bucket is a list of blocks. All buckets share those, so memory follows the number of events, and stays in the cache.
type bucket struct{ first, last *block }

type block struct {
	next   *block
	count  int
	events [31]event
}

// add takes an event that is not in the past.
func (q *eventQueue) add(e event) {
	level := uint(bits.Len64(uint64(e.at^q.now)|1)-1) / digitBits
	digit := uint(e.at>>(level*digitBits)) % radix
	b := &q.buckets[level*radix+digit]
	if b.last == nil || b.last.count == len(b.last.events) {
		q.extend(b)
		q.filled[level] |= 1 << digit
	}
	b.last.events[b.last.count] = e
	b.last.count++
}

func (q *eventQueue) extend(b *bucket) {
	added := q.free
	if added == nil {
		added = new(block)
	}
	if q.free, added.next, added.count = added.next, nil, 0; b.last == nil {
		b.first = added
	} else {
		b.last.next = added
	}
	b.last = added
}

// detach empties a bucket, and returns its blocks.
func (q *eventQueue) detach(level, digit int) (first *block) {
	b := &q.buckets[level*radix+digit]
	first, *b = b.first, bucket{}
	q.filled[level] &^= 1 << digit
	return first
}

// recycle frees a block, and returns the next of its list.
func (q *eventQueue) recycle(b *block) (next *block) {
	next, b.next, q.free = b.next, q.free, b
	return next
}

// due reports whether the present instant has an event left.
func (q *eventQueue) due() bool {
	if q.present == nil {
		q.present = q.detach(0, int(q.now%radix))
	}
	return q.present != nil
}

// take removes the next event, which must be due.
func (q *eventQueue) take() event {
	e := q.present.events[q.taken]
	if q.taken++; q.taken == q.present.count {
		q.present, q.taken = q.recycle(q.present), 0
	}
	return e
}

// advance moves on to the next instant that has events, if there is one. The
// present one must have none left.
func (q *eventQueue) advance() bool {
	for level := 0; level < levels; level++ {
		if q.filled[level] == 0 {
			continue
		}
		digit, shift := bits.TrailingZeros64(q.filled[level]), level*digitBits
		if q.now = (q.now>>shift&^(radix-1) | machine.Time(digit)) << shift; level == 0 {
			return true
		}
		nearest := q.detach(level, digit)
		if nearest.next == nil { // few events skip the levels between
			q.now = slices.MinFunc(nearest.events[:nearest.count], func(a, b event) int { return cmp.Compare(a.at, b.at) }).at
		}
		for ; nearest != nil; nearest = q.recycle(nearest) {
			prefetch.Of(nearest.next)
			for _, e := range nearest.events[:nearest.count] {
				q.add(e)
			}
		}
		level = -1
	}
	return false
}

// soon appends, in no order, about as many of the next events as there is room for. The first must be due.
func (q *eventQueue) soon(events []event) []event {
	events = append(events, q.present.events[q.taken:q.present.count]...)
	events, all := appendBlocks(events, q.present.next)
	for level, filled := range q.filled {
		for ; all && filled != 0; filled &= filled - 1 {
			before := len(events)
			if events, all = appendBlocks(events, q.buckets[level*radix+bits.TrailingZeros64(filled)].first); !all && level > 0 {
				return events[:before] // the first of a long bucket need not come first
			}
		}
	}
	return events
}

func appendBlocks(events []event, b *block) (_ []event, all bool) {
	for ; b != nil && len(events)+b.count <= cap(events); b = b.next {
		events = append(events, b.events[:b.count]...)
	}
	return events, b == nil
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
