package coll

func (s *schedule) treeBcast(t task, radix int) {
	var b subtree
	b.locate(&t.team, radix)
	if b.parent >= 0 {
		s.recv(&t, b.parent, t.recv)
		s.wait()
	}
	for _, f := range b.forks[:b.depth] {
		if s.takesTurns(&t, f) {
			s.repeat(f.turns(), t, func(s *schedule, t task, turn int) { s.sendToParts(&t, f, f.window(turn)) })
		} else {
			s.sendToParts(&t, f, span{0, f.parts})
		}
		s.wait()
	}
}

func (s *schedule) sendToParts(t *task, f fork, parts span) {
	mine := f.partOf(t.me)
	for i := parts.from; i < parts.to; i++ {
		if i != mine {
			s.send(t, f.start(i), t.recv)
		}
	}
}
