package coll

import "github.com/navette-mpi/navette/internal/engine"

// neighborExchange is one round with every neighbour. Messages between two
// ranks match in order, which pairs up repeated edges as the standard asks.
func (s *schedule) neighborExchange() {
	t := task{subgroup: s.member.everyone}
	for i, source := range s.neighbors.Sources {
		if source != engine.ProcNull {
			s.recv(&t, source, s.recvBlocks.Block(i))
		}
	}
	for i := range s.neighbors.Destinations {
		if s.neighbors.Cartesian {
			// In a periodic dimension of one or two ranks both neighbours are the
			// same, and what is sent upwards must arrive as coming from below.
			i ^= 1
		}
		block := s.sendBlocks.Buffer
		if s.kind == NeighborAlltoall {
			block = s.sendBlocks.Block(i)
		}
		if destination := s.neighbors.Destinations[i]; destination != engine.ProcNull {
			s.send(&t, destination, block)
		}
	}
}
