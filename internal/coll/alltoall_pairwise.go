package coll

func (s *schedule) pairwiseAlltoall(t task) { s.swapBlocks(t, 1) }
