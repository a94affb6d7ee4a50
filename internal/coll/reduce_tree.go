package coll

// treeReduce keeps operands in order. A member other than the root uses t.recv, if it has
// one, as scratch. Cost: d(α + (radix-1)mβ).
func (s *schedule) treeReduce(t task, radix int) {
	var b subtree
	b.locate(&t.subgroup, radix)
	if absent(t.recv) && b.depth > 0 {
		t.recv = s.scratch.like(t.send)
	}
	for level := b.depth - 1; level >= 0; level-- {
		if f := b.partitions[level]; s.inWindows(&t, f) {
			s.repeat(f.iterations(), t, func(s *schedule, t task, iteration int) { s.reduceParts(&t, f, f.window(iteration)) })
		} else {
			s.reduceParts(&t, f, span{0, f.parts})
		}
		s.wait()
		t.send = t.recv
	}
	if b.parent < 0 {
		s.copy(t.recv, t.send)
		return
	}
	s.send(&t, b.parent, t.send)
	s.wait()
}

// reduceParts takes the parts leftwards from this member's, then rightwards. The sum so far is t.send at first, and then t.recv.
func (s *schedule) reduceParts(t *task, f partition, places span) {
	mine := f.partOf(t.me)
	for i := max(places.from, 1); i < places.to; i++ {
		part, sum := i, t.recv
		if i <= mine {
			part = mine - i
		}
		if i == 1 {
			sum = t.send
		}
		s.recvReduce(t, f.start(part), t.recv, sum)
	}
}
