package coll

// ringReduce is a reduce-scatter round a ring, and a gather. It needs a commutative
// operator. Cost: (n-1)α + 2mβ.
func (s *schedule) ringReduce(t task) {
	s.inSegments(t, func(s *schedule, t task, i int) {
		if t.segment(i); absent(t.recv) {
			t.recv = s.scratch.like(t.send)
		}
		s.repeat(t.size-1, t, (*schedule).passSum)
		t.send = t.piece(t.recv, t.me)
		s.treeGather(t, wideRadix)
	})
}
