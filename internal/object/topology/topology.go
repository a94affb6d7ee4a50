// Package topology describes who is next to whom: grids, graphs that every
// rank knows whole, and graphs of which each rank knows its own edges.
// Values are immutable, and callers must not change the slices they return.
package topology

import "github.com/navette-mpi/navette/internal/base/fault"

// Kind tells the topologies apart, numbered as in the standard's ABI.
type Kind int

// The kinds.
const (
	None            Kind = -32766
	CartesianKind   Kind = 211
	GraphKind       Kind = 212
	DistributedKind Kind = 213
)

// ProcNull is the neighbour beyond the edge of a grid.
const ProcNull = -3

// Topology is a *Cartesian, a *Graph or a *Distributed.
type Topology interface {
	Kind() Kind
	// Neighbors lists whom a rank receives from and sends to, in the order of
	// the neighbourhood collectives. The rank must be in the topology.
	Neighbors(rank int) (sources, destinations []int)
}

func checkRank(rank, size int) error {
	if rank < 0 || rank >= size {
		return fault.New(fault.Rank, "rank %d is not in a topology of %d", rank, size)
	}
	return nil
}
