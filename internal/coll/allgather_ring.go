package coll

// ringAllgather costs (n-1)α + mβ.
func (s *schedule) ringAllgather(t task) { s.repeat(t.size-1, t, (*schedule).passPiece) }

func (s *schedule) passPiece(t task, turn int) {
	s.send(&t, t.around(1), t.piece(t.recv, t.around(-turn)))
	s.recv(&t, t.around(-1), t.piece(t.recv, t.around(-turn-1)))
}
