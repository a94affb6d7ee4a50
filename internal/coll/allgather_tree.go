package coll

// treeAllgather is a gather and a broadcast, and with empty pieces a barrier.
// Cost: 2d rounds, of 2(n-1) messages in all.
func (s *schedule) treeAllgather(t task, radix int) {
	s.treeGather(t, radix)
	s.treeBcast(t, radix)
}
