package coll

// treeAllgather is also a barrier, when the pieces are empty.
func (s *schedule) treeAllgather(t task, radix int) {
	s.treeGather(t, radix)
	s.treeBcast(t, radix)
}
