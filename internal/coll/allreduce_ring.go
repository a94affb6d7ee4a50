package coll

// ringPiece is the most bytes of a piece in an allreduce. A longer buffer goes
// round in segments, so that a sum is still in the cache when it is passed on.
const ringPiece = 1 << 20

// passSum leaves each member, after n-1 iterations, with its own piece of the result.
func (s *schedule) passSum(t task, iteration int) {
	sums := t.recv
	if iteration == 0 {
		sums = t.send
	}
	s.send(&t, t.around(1), t.piece(sums, t.around(-iteration-1)))
	next := t.around(-iteration - 2)
	s.recvReduce(&t, t.around(-1), t.piece(t.recv, next), t.piece(t.send, next))
}

// segment narrows a reduction to one of its segments, cut evenly.
func (t *task) segment(i int) {
	t.send = t.segmentOf(t.send, i)
	if !absent(t.recv) {
		t.recv = t.segmentOf(t.recv, i)
	}
	t.evenly(t.send.Count)
}

// inSegments runs body on each segment of a reduction.
func (s *schedule) inSegments(t task, body func(*schedule, task, int)) {
	piece := max(1, ringPiece/max(1, t.send.Type.Size()))
	t.unit = max(1, t.send.Count)
	if t.unit/t.size > piece {
		t.unit = piece * t.size
	}
	s.repeat(max(1, ceilDiv(t.send.Count, t.unit)), t, body)
}

// ringAllreduce is a reduce-scatter and an allgather, both round a ring. It moves the least
// data, for any member count, and needs a commutative operator. Cost: 2(n-1)α + 2mβ.
func (s *schedule) ringAllreduce(t task) {
	s.inSegments(t, func(s *schedule, t task, i int) {
		t.segment(i)
		s.repeat(t.size-1, t, (*schedule).passSum)
		s.ringAllgather(t)
	})
}
