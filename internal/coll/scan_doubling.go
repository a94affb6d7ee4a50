package coll

// doublingScan (Hillis and Steele) passes each prefix 2^k members to the right in round k.
// Cost: ⌈log n⌉(α + mβ).
func (s *schedule) doublingScan(t task) {
	for distance := 1; distance < t.size && distance > 0; distance *= 2 {
		if distance < t.size-t.me {
			s.send(&t, t.me+distance, t.send)
		}
		if t.me >= distance {
			s.recvReduce(&t, t.me-distance, t.recv, t.send)
			t.send = t.recv
		}
		s.wait()
	}
	s.copy(t.recv, t.send)
}
