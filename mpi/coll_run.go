package mpi

import (
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/engine"
)

// Root is the root argument of the root itself, on an intercommunicator.
const Root = coll.Root

func (c *Comm) runCollective(name string, k *collective) error {
	if k.err != nil {
		return c.failed(name, c.comm.RefuseCollective(k.err))
	}
	return c.failed(name, c.comm.Collective(&k.Call))
}

func (c *Comm) startCollective(name string, k *collective) Request {
	if k.err != nil {
		return c.settled(c.runCollective(name, k))
	}
	return c.start(name, func(request *engine.Request) error { return c.comm.StartCollective(request, &k.Call) })
}

func (c *Comm) initCollective(name string, k *collective) (*Persistent, error) {
	if k.err != nil {
		return nil, c.runCollective(name, k)
	}
	operation, err := c.comm.InitCollective(&k.Call)
	return c.persistent(name, operation, err)
}
