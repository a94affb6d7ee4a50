package coll

func (s *schedule) directGather(t task) {
	if t.recvBlocks == nil {
		s.send(&t, t.root, t.send)
		s.wait()
		return
	}
	s.repeat(ceilDiv(t.size, directWindow), t, func(s *schedule, t task, turn int) {
		peers := window(t.size, directWindow, turn)
		for i := peers.from; i < peers.to; i++ {
			if t.self(i) {
				s.copy(t.recvBlocks.Block(i), t.send)
			} else {
				s.recv(&t, i, t.recvBlocks.Block(i))
			}
		}
	})
}
