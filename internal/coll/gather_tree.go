package coll

// treeGather has each member pass on the pieces of its subtree as one message. Cost: dα + mβ.
func (s *schedule) treeGather(t task, radix int) {
	var b subtree
	b.locate(&t.subgroup, radix)
	held := s.subtreeBuffer(&t, &b, t.recv, t.send)
	first := b.from
	t.recv = held
	for _, f := range b.partitions[:b.depth] {
		if s.inWindows(&t, f) {
			s.repeat(f.iterations(), t, func(s *schedule, t task, iteration int) { s.gatherParts(&t, f, first, f.window(iteration)) })
		} else {
			s.gatherParts(&t, f, first, span{0, f.parts})
		}
	}
	if held != t.send {
		s.copy(t.piecesIn(held, b.from, t.me, t.me+1), t.send)
	}
	s.wait()
	if b.parent >= 0 {
		s.send(&t, b.parent, held)
		s.wait()
	}
}

// gatherParts fills t.recv, which begins with the piece of member first.
func (s *schedule) gatherParts(t *task, f partition, first int, parts span) {
	mine := f.partOf(t.me)
	for i := parts.from; i < parts.to; i++ {
		if i != mine {
			s.recv(t, f.start(i), t.piecesIn(t.recv, first, f.start(i), f.start(i+1)))
		}
	}
}
