package mpi

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Send sends buf to a rank, and returns when buf may be reused. That may be
// before the receive has begun, but only for small messages, so a correct
// program does not depend on it. Messages from one rank to another are matched
// in the order they were sent.
func (c *Comm) Send[T any](buf []T, to, tag int, layout ...Datatype[T]) error {
	if len(layout) == 0 && !c.bounded && !c.watched() {
		if sig := signature.OfPlain[T](); sig != signature.NotPlain && c.comm.SendPlain(datatype.Memory(buf), to, tag, sig, false) {
			return nil
		}
	}
	return send(c, "Send", engine.Standard, buf, to, tag, layout)
}

// Ssend is Send, but returns only once a receive has matched the message.
func (c *Comm) Ssend[T any](buf []T, to, tag int, layout ...Datatype[T]) error {
	return send(c, "Ssend", engine.Synchronous, buf, to, tag, layout)
}

// Rsend is Send, for a caller who knows that the receive has been posted.
func (c *Comm) Rsend[T any](buf []T, to, tag int, layout ...Datatype[T]) error {
	return send(c, "Rsend", engine.Standard, buf, to, tag, layout)
}

// Bsend sends a copy of buf, and so never waits for the receiver. No buffer
// needs to be attached: copies live on the heap until they have left. If they
// would exceed their bound, it sends nothing and gives ErrBuffer: see [Comm.BufferAttach].
func (c *Comm) Bsend[T any](buf []T, to, tag int, layout ...Datatype[T]) error {
	return bsend(c, "Bsend", buf, to, tag, layout)
}

func bsend[T any](c *Comm, call string, buf []T, to, tag int, layout []Datatype[T]) error {
	b, err := buffer(buf, layout)
	if c.watched() {
		defer c.enter(call, hook.Send, b, to, tag, &err).Leave()
	}
	if err == nil {
		err = c.comm.Bsend(&comm.Side{Buffer: b, Peer: to, Tag: tag}, nil)
	}
	return c.failedWith(call, to, tag, err)
}

func send[T any](c *Comm, call string, mode engine.Mode, buf []T, to, tag int, layout []Datatype[T]) error {
	b, err := buffer(buf, layout)
	if c.watched() {
		defer c.enter(call, hook.Send, b, to, tag, &err).Leave()
	}
	if err == nil {
		if err = c.comm.Send(&comm.Side{Buffer: b, Peer: to, Tag: tag}, mode); err == nil {
			return nil
		}
	}
	return c.failedWith(call, to, tag, err)
}

// Isend starts a Send. Leave buf unchanged until the request is complete.
func (c *Comm) Isend[T any](buf []T, to, tag int, layout ...Datatype[T]) Request {
	if len(layout) == 0 && !c.bounded && !c.watched() {
		if sig := signature.OfPlain[T](); sig != signature.NotPlain && c.comm.SendPlain(datatype.Memory(buf), to, tag, sig, true) {
			return Request{comm: c}
		}
	}
	return isend(c, isendCall, engine.Standard, buf, to, tag, layout)
}

// Issend starts an Ssend.
func (c *Comm) Issend[T any](buf []T, to, tag int, layout ...Datatype[T]) Request {
	return isend(c, issendCall, engine.Synchronous, buf, to, tag, layout)
}

// Irsend starts an Rsend.
func (c *Comm) Irsend[T any](buf []T, to, tag int, layout ...Datatype[T]) Request {
	return isend(c, irsendCall, engine.Standard, buf, to, tag, layout)
}

// Ibsend does a Bsend, and returns a request that is complete.
func (c *Comm) Ibsend[T any](buf []T, to, tag int, layout ...Datatype[T]) Request {
	return c.settled(bsend(c, "Ibsend", buf, to, tag, layout))
}

var isendCall, issendCall, irsendCall = callNamed("Isend"), callNamed("Issend"), callNamed("Irsend")

func isend[T any](c *Comm, call callName, mode engine.Mode, buf []T, to, tag int, layout []Datatype[T]) Request {
	b, err := buffer(buf, layout)
	if c.watched() {
		defer c.enter(call.String(), hook.Send, b, to, tag, &err).Leave()
	}
	if err == nil {
		var record *engine.Request
		if record, err = c.comm.Isend(&comm.Side{Buffer: b, Peer: to, Tag: tag}, mode); err == nil {
			return c.request(call, record, 0)
		}
	}
	return c.settled(c.failedWith(call.String(), to, tag, err))
}

// BufferAttach sets how many bytes the copies of this rank's buffered sends may take
// while they wait for their receivers, on all its communicators together. It is
// 256 MiB at first, and a negative number lifts the bound. No memory is set aside.
// Each waiting message counts 512 bytes more than its data.
func (c *Comm) BufferAttach(bytes int) { c.comm.OwnSendBuffer().Resize(bytes) }
