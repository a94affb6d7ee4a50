package coll

// treeScatter is treeGather backwards. Cost: dα + mβ.
func (s *schedule) treeScatter(t task, radix int) {
	var b subtree
	b.locate(&t.subgroup, radix)
	held := s.subtreeBuffer(&t, &b, t.send, t.recv)
	if b.parent >= 0 {
		s.recv(&t, b.parent, held)
		s.wait()
	}
	for _, f := range b.partitions[:b.depth] {
		mine := f.partOf(t.me)
		for i := range f.parts {
			if i != mine {
				s.send(&t, f.start(i), t.piecesIn(held, b.from, f.start(i), f.start(i+1)))
			}
		}
	}
	if held != t.recv {
		s.copy(t.recv, t.piecesIn(held, b.from, t.me, t.me+1))
	}
	s.wait()
}
