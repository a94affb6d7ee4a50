package coll

// hubBcast has the root pass the data to member 0 or 1, which serves all the
// others. That takes 2n links for all roots, where a star from each would come
// to n², and two hubs let broadcasts from successive roots overlap. It suits
// members that share cores, whose copies cannot overlap anyway.
// Cost: 2α + (n-1)mβ.
func (s *schedule) hubBcast(t task) {
	switch hub := t.root % 2; t.me {
	case hub:
		if hub != t.root {
			s.recv(&t, t.root, t.recv)
		}
		s.repeat(ceilDiv(t.size, directWindow), t, (*schedule).serveFromHub)
	case t.root:
		s.send(&t, hub, t.recv)
	default:
		s.recv(&t, hub, t.recv)
	}
	s.wait()
}

func (s *schedule) serveFromHub(t task, iteration int) {
	peers := window(t.size, directWindow, iteration)
	for i := peers.from; i < peers.to; i++ {
		if i != t.root && i != t.me {
			s.send(&t, i, t.recv)
		}
	}
}
