package coll

// directGather has every rank send to the root, which takes a window of peers at a time.
// Blocks may have any length and type, and are not staged. Cost: (n-1)α + mβ.
func (s *schedule) directGather(t task) {
	if t.recvBlocks == nil && t.me != t.root {
		if sends, _ := t.messages(t.root, true, false); sends {
			s.send(&t, t.root, t.send)
		}
		s.wait()
		return
	}
	s.repeat(ceilDiv(t.size, directWindow), t, func(s *schedule, t task, iteration int) {
		peers := window(t.size, directWindow, iteration)
		for i := peers.from; i < peers.to; i++ {
			if t.self(i) {
				s.copy(t.recvBlock(i), t.send)
			} else if _, receives := t.messages(i, false, true); receives {
				s.recv(&t, i, t.recvBlock(i))
			}
		}
	})
}
