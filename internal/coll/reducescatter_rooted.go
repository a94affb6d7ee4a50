package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// rootedReduceScatter reduces to rank 0, which scatters. It keeps operands in order.
// Cost: that of the two operations.
func (s *schedule) rootedReduceScatter(t task) {
	t.sendBlocks.Base = s.reduceTo(t.send, datatype.Buffer{}, 0).Base
	s.scatter(t.sendBlocks, t.recv, 0)
}
