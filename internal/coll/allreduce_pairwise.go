package coll

// pairwiseAllreduce sums each piece on one member, where the running sum stays
// in the cache, and then sends it to all at once. It needs a commutative
// operator. Cost: (n+1)α + 2mβ.
func (s *schedule) pairwiseAllreduce(t task) {
	t.evenly(t.send.Count)
	s.repeat(t.size, t, func(s *schedule, t task, iteration int) {
		peer := t.partner(iteration, t.size)
		if peer == t.me {
			return
		}
		sums := t.recv
		if iteration == 0 || iteration == 1 && t.partner(0, t.size) == t.me {
			sums = t.send
		}
		s.send(&t, peer, t.piece(t.send, peer))
		s.recvReduce(&t, peer, t.piece(t.recv, t.me), t.piece(sums, t.me))
	})
	s.repeat(ceilDiv(t.size, directWindow), t, func(s *schedule, t task, iteration int) {
		steps := window(t.size, directWindow, iteration)
		for k := steps.from; k < steps.to; k++ {
			if peer := t.partner(k, t.size); peer != t.me {
				s.send(&t, peer, t.piece(t.recv, t.me))
				s.recv(&t, peer, t.piece(t.recv, peer))
			}
		}
	})
}
