package mpi

import (
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Every communicating call shows itself to tools, with one of the functions here:
//
//	if c.watched() {
//		defer c.enter(...).Leave()
//	}
//
// Those that take err set it if the call comes from an event's callback, and
// the caller must then go no further.

func (c *Comm) watched() bool { return c.comm.Engine().Watched() }

func (r *Request) watched() bool { return r.comm != nil && r.comm.watched() }

func (c *Comm) announceCall(call *hook.Call, err *error) *hook.Call {
	call.Rank = c.comm.Engine()
	if refusal := call.Rank.Process().CheckNotInCallback(); refusal != nil {
		*err = refusal
		return nil
	}
	if call.Buffer.Type == nil { // the arguments are bad
		call.Buffer = datatype.Buffer{}
	}
	return hook.Enter(call)
}

func (c *Comm) enter(name string, kind hook.Kind, b datatype.Buffer, peer, tag int, err *error) *hook.Call {
	return c.announceCall(&hook.Call{Name: name, Kind: kind, Comm: c.comm, Peer: peer, Tag: tag, Buffer: b}, err)
}

func (c *Comm) enterProbe(name string, from, tag int, err *error) *hook.Call {
	return c.enter(name, hook.Probe, datatype.Buffer{}, from, tag, err)
}

func (c *Comm) enterExchange(name string, out, in *comm.Side, err *error) *hook.Call {
	return c.announceCall(&hook.Call{
		Name: name, Kind: hook.Exchange, Comm: c.comm, Peer: out.Peer, Tag: out.Tag, From: in.Peer, FromTag: in.Tag, Buffer: out.Buffer,
	}, err)
}

// enterOnRequests is for calls that name requests and no communicator.
func (c *Comm) enterOnRequests(name string, kind hook.Kind, err *error) *hook.Call {
	call := c.announceCall(&hook.Call{Name: name, Kind: kind, Peer: hook.None, Tag: hook.None}, err)
	*err = c.failed(name, *err)
	return call
}

func (c *Comm) enterCompletion(name string, err *error) *hook.Call {
	return c.enterOnRequests(name, hook.Completion, err)
}

// enterConstructor leaves a refusal to package comm.
func (c *Comm) enterConstructor(name string) *hook.Call {
	return c.enter(name, hook.Constructor, datatype.Buffer{}, hook.None, hook.None, new(error))
}

func (c *Comm) enterCollective(name string, k *collective) *hook.Call {
	call := hook.Call{Name: name, Kind: hook.Collective, Comm: c.comm, Peer: hook.None, Tag: hook.None, Op: k.Op}
	scatters := k.Kind == coll.Scatter || k.Kind == coll.Scatterv
	if scatters || k.Kind == coll.Bcast || k.Kind == coll.Reduce || k.Kind == coll.Gather || k.Kind == coll.Gatherv {
		call.Peer = k.Root
	}
	if call.Buffer = k.Send.Buffer; k.Kind == coll.Bcast || k.Kind == coll.ReduceScatter || scatters != k.InPlace {
		call.Buffer = k.Recv.Buffer
	}
	return c.announceCall(&call, &k.err)
}
