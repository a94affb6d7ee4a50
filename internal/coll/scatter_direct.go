package coll

// directScatter is directGather backwards. Cost: (n-1)α + mβ.
func (s *schedule) directScatter(t task) {
	if t.sendBlocks == nil && t.me != t.root {
		if _, receives := t.messages(t.root, false, true); receives {
			s.recv(&t, t.root, t.recv)
		}
		s.wait()
		return
	}
	s.repeat(ceilDiv(t.size, directWindow), t, func(s *schedule, t task, iteration int) {
		peers := window(t.size, directWindow, iteration)
		for i := peers.from; i < peers.to; i++ {
			if t.self(i) {
				s.copy(t.recv, t.sendBlock(i))
			} else if sends, _ := t.messages(i, true, false); sends {
				s.send(&t, i, t.sendBlock(i))
			}
		}
	})
}
