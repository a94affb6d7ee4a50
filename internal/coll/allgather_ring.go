package coll

// ringAllgather has every member pass a piece to its right in each round. Cost: (n-1)α + mβ.
func (s *schedule) ringAllgather(t task) { s.repeat(t.size-1, t, (*schedule).passPiece) }

func (s *schedule) passPiece(t task, iteration int) {
	s.send(&t, t.around(1), t.piece(t.recv, t.around(-iteration)))
	s.recv(&t, t.around(-1), t.piece(t.recv, t.around(-iteration-1)))
}
