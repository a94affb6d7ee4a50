package engine

import "github.com/navette-mpi/navette/internal/base/placement"

// A Communicator is what reports need of one. Its methods may run under the engine's lock.
type Communicator interface {
	// Label is empty if ranks need no more than their number in the world.
	Label() string
	RankOf(e placement.Endpoint) (rank int, member bool)
}

// Locate returns the label of the communicator of s, which may be nil, and an endpoint's rank there or AnySource.
func (s *Scope) Locate(e placement.Endpoint) (label string, rank int) {
	if s == nil || s.Owner == nil {
		return "", AnySource
	}
	rank, member := s.Owner.RankOf(e)
	if !member {
		rank = AnySource
	}
	return s.Owner.Label(), rank
}

// ranks returns a bound on the roots that op's communicator has.
func (op *operation) ranks() int {
	if s := op.Scope; s != nil && s.Local != nil {
		return max(s.Local.Size(), s.Peers.Size())
	}
	return op.rank.process.config.Map.Ranks()
}
