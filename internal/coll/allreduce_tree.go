package coll

// treeAllreduce is a reduction and a broadcast. Cost: 2d rounds, of 2(n-1) messages in all.
func (s *schedule) treeAllreduce(t task, radix int) {
	s.treeReduce(t, radix)
	s.treeBcast(t, radix)
}
