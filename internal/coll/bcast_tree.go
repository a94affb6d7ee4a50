package coll

// treeBcast serves the largest subtrees first. Cost: d(α + (radix-1)mβ).
func (s *schedule) treeBcast(t task, radix int) {
	var b subtree
	b.locate(&t.subgroup, radix)
	if b.parent >= 0 {
		s.recv(&t, b.parent, t.recv)
		s.wait()
	}
	for _, f := range b.partitions[:b.depth] {
		if s.inWindows(&t, f) {
			s.repeat(f.iterations(), t, func(s *schedule, t task, iteration int) { s.sendToParts(&t, f, f.window(iteration)) })
		} else {
			s.sendToParts(&t, f, span{0, f.parts})
		}
		s.wait()
	}
}

func (s *schedule) sendToParts(t *task, f partition, parts span) {
	mine := f.partOf(t.me)
	for i := parts.from; i < parts.to; i++ {
		if i != mine {
			s.send(t, f.start(i), t.recv)
		}
	}
}
