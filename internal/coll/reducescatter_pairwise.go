package coll

// pairwiseReduceScatter needs a commutative operator.
func (s *schedule) pairwiseReduceScatter(t task) {
	result := t.recv
	if s.inPlace {
		t.recv = s.scratch.like(result)
	}
	s.repeat(t.size-1, t, func(s *schedule, t task, turn int) {
		sum := t.recv
		if turn == 0 {
			sum = t.sendBlocks.Block(t.me)
		}
		to := t.around(turn + 1)
		s.send(&t, to, t.sendBlocks.Block(to))
		s.recvReduce(&t, t.around(-turn-1), t.recv, sum)
	})
	s.copy(result, t.recv)
}
