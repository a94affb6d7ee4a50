package coll

import (
	"math/bits"
	"sort"
)

// A fold brings a subgroup down to a power of two. It halves the members again and again, as
// a binomial tree does, until runs of one or two are left. The second of a run sits out.
type fold struct {
	size, me int // among the runs
	members  int
	paired   bool // this member's run has two
}

// member returns the first member of run i; i may be f.size.
func (f fold) member(i int) (first int) {
	if i == f.size {
		return f.members
	}
	for n, bit := f.members, f.size/2; bit > 0; bit /= 2 {
		if left := n - n/2; i&bit == 0 {
			n = left
		} else {
			first, n = first+left, n/2
		}
	}
	return first
}

// fold reports whether this member goes on. It leaves its operand in t.send.
func (s *schedule) fold(t *task) (f fold, active bool) {
	f.size, f.members = 1<<(bits.Len(uint(t.size))-1), t.size
	f.me = sort.Search(f.size, func(i int) bool { return f.member(i+1) > t.me })
	first := f.member(f.me)
	switch f.paired = f.member(f.me+1)-first == 2; {
	case !f.paired:
	case t.me == first:
		s.recvReduce(t, t.me+1, t.recv, t.send)
		t.send = t.recv
	default:
		s.send(t, first, t.send)
		s.wait()
		s.recv(t, first, t.recv)
		s.wait()
		return f, false
	}
	s.wait()
	return f, true
}

// unfold passes the result to the member that sat out.
func (s *schedule) unfold(t *task, f fold) {
	if f.paired {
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
