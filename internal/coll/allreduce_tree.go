package coll

func (s *schedule) treeAllreduce(t task, radix int) {
	s.treeReduce(t, radix)
	s.treeBcast(t, radix)
}
