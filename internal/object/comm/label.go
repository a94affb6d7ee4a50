package comm

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// SetMaker records the call that has just made c, which may be nil.
func (c *Comm) SetMaker(call string) {
	if c != nil {
		c.maker = call
	}
}

// Label is what messages call c. It is empty if c has no name of the program's, and numbers its ranks as the world does.
func (c *Comm) Label() string {
	kind := "communicator"
	if c.IsInter() {
		kind = "intercommunicator"
	}
	switch name := c.Name(); {
	case name != "" && name != predefinedNames[worldWord]:
		return fmt.Sprintf("%s %q", kind, name)
	case !c.IsInter() && c.group.Digest() == worldGroup(c.engine.Process()).Digest():
		return ""
	case c.maker != "":
		return fmt.Sprintf("the %s from %s", kind, c.maker)
	}
	return "an unnamed " + kind
}

// RankOf returns the rank of a member of either group.
func (c *Comm) RankOf(e placement.Endpoint) (rank int, member bool) {
	if rank, member = c.group.RankOf(e); member {
		return rank, true
	}
	return c.peers.RankOf(e)
}

// Who names the caller, as "rank 1" or "rank 1 of communicator "rows" (world rank 5)".
func (c *Comm) Who() string {
	if label := c.Label(); label != "" {
		return fmt.Sprintf("rank %d of %s (world rank %d)", c.rank, label, c.engine.Endpoint().Rank())
	}
	return fmt.Sprint("rank ", c.rank)
}
