package coll

import (
	"math/bits"

	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// pairwiseReduceScatter sends each block straight to the rank that sums it, one in a round. That
// combines them by halves, in their order, and so holds up to 2 log n sums. Cost: (n-1)α + mβ.
func (s *schedule) pairwiseReduceScatter(t task) {
	result := t.recv
	if s.inPlace && t.sendBlocks != nil {
		t.recv = s.scratch.like(result)
	}
	sums := &partialSums{owner: s, kept: make([]datatype.Buffer, 2*bits.Len(uint(t.size)))}
	s.repeat(t.size-1, t, func(s *schedule, t task, iteration int) {
		to := t.around(iteration + 1)
		s.send(&t, to, t.sendBlock(to))
		sums.receive(s, &t, t.around(-iteration-1))
	})
	s.copy(result, t.recv)
}

// partialSums wait for their other halves. Operands come from this member downwards, round the
// ring, so at most one first half and one second half of each depth do.
type partialSums struct {
	owner *schedule // whose scratch memory outlasts the iterations
	kept  []datatype.Buffer
}

// A half is the members of a sum, and where that waits.
type half struct {
	span
	place int
}

func (p *partialSums) of(t *task, h half) datatype.Buffer {
	switch h.span {
	case span{0, t.size}:
		return t.recv
	case span{t.me, t.me + 1}:
		return t.sendBlock(t.me)
	}
	if absent(p.kept[h.place]) {
		p.kept[h.place] = p.owner.scratch.like(t.recv)
	}
	return p.kept[h.place]
}

// receive takes a member's operand, and combines it with all the halves that wait for it.
func (p *partialSums) receive(s *schedule, t *task, from int) {
	var others [bits.UintSize]half // the other half at each depth
	sum, depth, waiting := half{span: span{0, t.size}}, 0, 0
	for h := sum; h.to-h.from > 1; depth++ {
		middle := area.Middle(h.from, h.to)
		other := half{span{middle, h.to}, 2*depth + 1}
		if h = (half{span{h.from, middle}, 2 * depth}); from >= middle {
			h, other = other, h
		}
		arrived := other.from > from && other.to <= t.me+1
		if from > t.me {
			arrived = other.from > from || other.to <= t.me+1
		}
		if others[depth] = other; !arrived {
			sum, waiting = h, depth+1
		}
	}
	dst := p.of(t, sum)
	if waiting == depth {
		s.recv(t, from, dst)
		return
	}
	s.recvReduceAs(t, from, from < others[depth-1].from, dst, p.of(t, others[depth-1]))
	for i := depth - 2; i >= waiting; i-- {
		if other := p.of(t, others[i]); others[i].from < from {
			s.reduce(dst, other, dst)
		} else {
			s.reduce(dst, dst, other)
		}
	}
}
