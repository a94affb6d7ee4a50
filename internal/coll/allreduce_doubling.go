package coll

import "math/bits"

// A fold brings a subgroup down to a power of two: the first members pair up, and
// the odd one of each pair sits out.
type fold struct{ size, pairs, me int }

func (f fold) member(i int) int { return i + min(i, f.pairs) }

// fold reports whether this member goes on. It leaves its operand in t.send.
func (s *schedule) fold(t *task) (f fold, active bool) {
	f.size = 1 << (bits.Len(uint(t.size)) - 1)
	f.pairs = t.size - f.size
	f.me = max(t.me/2, t.me-f.pairs)
	switch {
	case t.me >= 2*f.pairs:
	case t.me%2 == 0:
		s.recvReduce(t, t.me+1, t.recv, t.send)
		t.send = t.recv
	default:
		s.send(t, t.me-1, t.send)
		s.wait()
		s.recv(t, t.me-1, t.recv)
		s.wait()
		return f, false
	}
	s.wait()
	return f, true
}

// unfold passes the result to the member that sat out.
func (s *schedule) unfold(t *task, f fold) {
	if t.me < 2*f.pairs {
		s.send(t, t.me+1, t.recv)
		s.wait()
	}
}

// doublingAllreduce is recursive doubling: in round k, members whose numbers differ in bit k
// exchange all they have. Operands keep their order, and both partners compute the same
// expression, so all members get the same bits.
// Cost: ⌊log n⌋(α + mβ), and two rounds more if it must fold.
func (s *schedule) doublingAllreduce(t task) {
	f, active := s.fold(&t)
	if !active {
		return
	}
	for bit := 1; bit < f.size; bit *= 2 {
		partner := f.member(f.me ^ bit)
		s.send(&t, partner, t.send)
		s.recvReduce(&t, partner, t.recv, t.send)
		s.wait()
		t.send = t.recv
	}
	s.unfold(&t, f)
}
