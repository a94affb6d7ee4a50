package coll

// ringBcast is van de Geijn's scatter and allgather. Cost: (log n + n-1)α + 2mβ.
func (s *schedule) ringBcast(t task) {
	s.bcastBytes(t, func(s *schedule, t task) {
		t.evenly(t.recv.Count)
		scatter := t
		scatter.send, scatter.recv = t.recv, t.piece(t.recv, t.me)
		s.treeScatter(scatter, 2)
		s.repeat(t.size-1, t, (*schedule).passPieceBesideRoot)
	})
}

// passPieceBesideRoot never writes to the root's buffer, which may be read-only.
func (s *schedule) passPieceBesideRoot(t task, iteration int) {
	if t.around(1) != t.root {
		s.send(&t, t.around(1), t.piece(t.recv, t.around(-iteration)))
	}
	if t.me != t.root {
		s.recv(&t, t.around(-1), t.piece(t.recv, t.around(-iteration-1)))
	}
}
