package mpi

import "github.com/navette-mpi/navette/internal/object/comm"

// IntercommCreate returns an intercommunicator between the ranks of c and a
// disjoint group that makes the same call. In its sends and receives, a rank
// names a member of the other group.
//
// leader is a rank of c, the same for all. Only there do the other arguments
// count: remoteLeader is the other group's leader as a rank of peer, and both
// leaders give the same tag.
func (c *Comm) IntercommCreate(leader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("IntercommCreate").Leave()
	}
	var place *comm.Comm
	if peer != nil {
		place = peer.comm
	}
	inter, err := c.comm.CreateIntercomm(leader, place, remoteLeader, tag)
	return c.made("IntercommCreate", inter, err)
}

// Merge returns an ordinary communicator of both groups of an intercommunicator.
// The group that says high comes last.
func (c *Comm) Merge(high bool) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Merge").Leave()
	}
	merged, err := c.comm.Merge(high)
	return c.made("Merge", merged, err)
}

// IsInter reports whether c is an intercommunicator.
func (c *Comm) IsInter() bool { return c.comm.IsInter() }

// RemoteGroup returns the other group of an intercommunicator, and otherwise the empty group.
func (c *Comm) RemoteGroup() Group {
	remote, _ := c.comm.RemoteGroup() // nil stands for the empty group
	return c.groupOf(remote)
}

// RemoteSize returns the size of RemoteGroup.
func (c *Comm) RemoteSize() int { return c.RemoteGroup().Size() }
