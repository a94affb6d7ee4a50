package coll

// pairwiseReduceScatter sends each block straight to the rank that sums it, one in a round.
// It needs a commutative operator. Cost: (n-1)α + mβ.
func (s *schedule) pairwiseReduceScatter(t task) {
	result := t.recv
	if s.inPlace && t.sendBlocks != nil {
		t.recv = s.scratch.like(result)
	}
	s.repeat(t.size-1, t, func(s *schedule, t task, iteration int) {
		sum := t.recv
		if iteration == 0 {
			sum = t.sendBlock(t.me)
		}
		to := t.around(iteration + 1)
		s.send(&t, to, t.sendBlock(to))
		s.recvReduce(&t, t.around(-iteration-1), t.recv, sum)
	})
	s.copy(result, t.recv)
}
