package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// bruckAllgather (Bruck et al., 1997) doubles the run of pieces that each member holds: in
// round k it talks to those at distance 2^k. A run that wraps travels as two messages, which
// spares the usual rotation. With empty pieces it is the dissemination barrier.
// Cost: ⌈log n⌉α + mβ.
func (s *schedule) bruckAllgather(t task) {
	for held := 1; held < t.size; {
		count := min(held, t.size-held)
		to, from := t.around(-held), t.around(held)
		head, tail := t.wrapped(t.me, count)
		s.send(&t, to, head)
		if tail.Size() > 0 {
			s.send(&t, to, tail)
		}
		head, tail = t.wrapped(from, count)
		s.recv(&t, from, head)
		if tail.Size() > 0 {
			s.recv(&t, from, tail)
		}
		s.wait()
		held += count
	}
}

// wrapped returns count pieces of t.recv from first on, before and after the wrap.
func (t *task) wrapped(first, count int) (head, tail datatype.Buffer) {
	ahead := min(count, t.size-first)
	return t.pieces(t.recv, first, first+ahead), t.pieces(t.recv, 0, count-ahead)
}
