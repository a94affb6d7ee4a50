package coll

// pairwiseAlltoall has one message each way in a round, which keeps links from competing
// when blocks are large. Cost: (n-1)α + mβ.
func (s *schedule) pairwiseAlltoall(t task) { s.exchangeBlocks(t, 1) }
