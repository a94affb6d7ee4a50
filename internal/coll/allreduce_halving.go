package coll

// halvingAllreduce is Rabenseifner's: a reduce-scatter by recursive halving, then an
// allgather that retraces it. Near partners come first, so operands keep their
// order. Each element is reduced on one member only.
//
// Cost: 2⌊log n⌋α + 2mβ, and 2(α + mβ) more if it must fold.
func (s *schedule) halvingAllreduce(t task) {
	f, active := s.fold(&t)
	if !active {
		return
	}
	var kept, given [31]span
	mine, rounds := span{0, t.recv.Count}, 0
	for ; 1<<rounds < f.size; rounds++ {
		middle := mine.from + (mine.to-mine.from)/2
		theirs := span{middle, mine.to}
		if mine.to = middle; f.me>>rounds&1 == 1 {
			mine, theirs = theirs, mine
		}
		kept[rounds], given[rounds] = mine, theirs
		partner := f.member(f.me ^ 1<<rounds)
		s.send(&t, partner, theirs.of(t.send))
		s.recvReduce(&t, partner, mine.of(t.recv), mine.of(t.send))
		s.wait()
		t.send = t.recv
	}
	for round := rounds - 1; round >= 0; round-- {
		partner := f.member(f.me ^ 1<<round)
		s.send(&t, partner, kept[round].of(t.recv))
		s.recv(&t, partner, given[round].of(t.recv))
		s.wait()
	}
	s.unfold(&t, f)
}
