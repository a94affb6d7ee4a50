package mpi

import (
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/engine"
)

// Root is the root argument of the root itself, on an intercommunicator.
const Root = coll.Root

func (c *Comm) runCollective(name string, k *collective) error {
	if c.watched() {
		defer c.enterCollective(name, k).Leave()
	}
	if k.err != nil {
		return c.failed(name, c.comm.RefuseCollective(k.err))
	}
	return c.failed(name, c.comm.Collective(&k.Call))
}

func (c *Comm) startCollective(name string, k *collective) Request {
	if c.watched() {
		defer c.enterCollective(name, k).Leave()
	}
	if k.err != nil {
		return c.settled(c.failed(name, c.comm.RefuseStart(k.err)))
	}
	return c.start(name, func(request *engine.Request) error { return c.comm.StartCollective(request, &k.Call) })
}

func (c *Comm) initCollective(name string, k *collective) (*Persistent, error) {
	if c.watched() {
		defer c.enterCollective(name, k).Leave()
	}
	if k.err != nil {
		return nil, c.failed(name, c.comm.RefuseCollective(k.err))
	}
	operation, err := c.comm.InitCollective(&k.Call)
	return c.persistent(name, operation, err)
}
