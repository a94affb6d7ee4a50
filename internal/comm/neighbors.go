package comm

import (
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/fault"
)

// IsInter reports whether c is an intercommunicator.
func (c *Comm) IsInter() bool { return c.peers != c.group }

func (c *Comm) neighbors() (*coll.Neighbors, error) {
	return nil, fault.New(fault.Topology, "the communicator has no topology")
}
