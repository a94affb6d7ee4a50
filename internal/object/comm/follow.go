package comm

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Follower is told what becomes of a communicator, with no lock held.
type Follower interface {
	Duplicated(twin *Comm)
	Freed()
}

// Follow adds a follower to c, unless c can no longer be used.
func (c *Comm) Follow(f Follower) error {
	n := c.ownMetadata()
	n.mu.Lock()
	defer n.mu.Unlock()
	if c.freed.Load() {
		return errFreed
	}
	n.followers = append(slices.Clip(n.followers), f)
	return nil
}

func (c *Comm) followers() []Follower {
	n := c.metadata.Load()
	if n == nil {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.followers
}

// Context returns the context of c's own messages.
func (c *Comm) Context() engine.Context { return c.context }

// Peers returns the group whose ranks c's calls name: the remote one, if there is one.
func (c *Comm) Peers() *group.Group { return c.peers }
