package mpi

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Recv waits for a message from a rank with a tag, either of which may be a
// wildcard, and stores it at the start of buf. A longer message fills buf, is
// consumed, and gives ErrTruncate. One of another element type is consumed, leaves
// buf as it is, and gives ErrType; bytes on either side match any type.
func (c *Comm) Recv[T any](buf []T, from, tag int, layout ...Datatype[T]) (Status, error) {
	if sig := signature.OfPlain[T](); sig != signature.NotPlain && len(layout) == 0 && !c.watched() {
		if done, s, err := c.comm.RecvPlain(datatype.Memory(buf), from, tag, sig); done {
			if size := sizeOf[T](); err == nil && s.Bytes%size == 0 {
				return Status{Source: s.Source, Tag: s.Tag, Count: s.Bytes / size}, nil
			}
			status, err := unit(sizeOf[T]()).status(s, err)
			return status, c.failedWith("Recv", from, tag, err)
		}
	}
	return receive(c, buf, from, tag, layout)
}

func receive[T any](c *Comm, buf []T, from, tag int, layout []Datatype[T]) (Status, error) {
	b, err := buffer(buf, layout)
	if c.watched() {
		defer c.enter("Recv", hook.Receive, b, from, tag, &err).Leave()
	}
	if err != nil {
		return Status{}, c.failedWith("Recv", from, tag, err)
	}
	s, err := unitOf(b, layout).status(c.comm.Recv(&comm.Side{Buffer: b, Peer: from, Tag: tag}))
	if err != nil {
		return s, c.failedWith("Recv", from, tag, err)
	}
	return s, nil
}

var irecvCall, irecvAllocCall, isendrecvCall = callNamed("Irecv"), callNamed("IrecvAlloc"), callNamed("Isendrecv")

// Irecv starts a Recv. Leave buf alone until the request is complete.
func (c *Comm) Irecv[T any](buf []T, from, tag int, layout ...Datatype[T]) Request {
	if sig := signature.OfPlain[T](); sig != signature.NotPlain && len(layout) == 0 && !c.bounded && !c.watched() {
		if record, generation := c.comm.StartRecvPlain(nil, datatype.Memory(buf), from, tag, sig); record != nil {
			return Request{c, record, expected{int32(from), int32(tag)}, detail{unit(sizeOf[T]()), uint16(len(buf)), irecvCall, generation}}
		}
	}
	return irecv(c, buf, from, tag, layout)
}

func irecv[T any](c *Comm, buf []T, from, tag int, layout []Datatype[T]) Request {
	b, err := buffer(buf, layout)
	if c.watched() {
		defer c.enter("Irecv", hook.Receive, b, from, tag, &err).Leave()
	}
	if err == nil {
		var record *engine.Request
		if record, err = c.comm.Irecv(&comm.Side{Buffer: b, Peer: from, Tag: tag}, nil); err == nil {
			return c.request(irecvCall, record, unitOf(b, layout))
		}
	}
	return c.settled(c.failedWith(irecvCall.String(), from, tag, err))
}

// RecvAlloc is Recv for a message of unknown length, which it returns in a new slice:
//
//	samples, status, err := world.RecvAlloc[float64](mpi.AnySource, tag)
func (c *Comm) RecvAlloc[T any](from, tag int) ([]T, Status, error) {
	var refusal error
	if c.watched() {
		defer c.enter("RecvAlloc", hook.Receive, datatype.Buffer{}, from, tag, &refusal).Leave()
		if refusal != nil {
			return nil, Status{}, c.failedWith("RecvAlloc", from, tag, refusal)
		}
	}
	return irecvAlloc[T](c, callNamed("RecvAlloc"), from, tag, nil).result()
}

// IrecvAlloc starts a RecvAlloc.
func (c *Comm) IrecvAlloc[T any](from, tag int) Future[[]T] {
	var refusal error
	if c.watched() {
		defer c.enter("IrecvAlloc", hook.Receive, datatype.Buffer{}, from, tag, &refusal).Leave()
	}
	future := irecvAlloc[T](c, irecvAllocCall, from, tag, refusal)
	future.Request = future.tracked(engine.Collect)
	return future
}

func irecvAlloc[T any](c *Comm, call callName, from, tag int, refusal error) Future[[]T] {
	var received []T
	future := Future[[]T]{value: func() ([]T, error) { return received, nil }}
	t, err := datatype.Of[T]()
	if err = cmp.Or(refusal, err); err == nil {
		future.Request = c.request(call, nil, unit(t.Size()))
		future.record, err = c.comm.Irecv(&comm.Side{Buffer: datatype.Buffer{Type: t}, Peer: from, Tag: tag}, func(bytes int) datatype.Buffer {
			if size := t.Size(); size > 0 {
				received = make([]T, (bytes+size-1)/size)
			}
			b, _ := datatype.Slice(received) // T has been checked
			return b
		})
	}
	if err != nil {
		future.Request = c.settled(c.failedWith(call.String(), from, tag, err))
	}
	return future
}

// Sendrecv sends and receives at once, so that neighbours who all call it
// cannot deadlock. If send and recv are the same elements, what is received
// replaces what is sent; they may not overlap otherwise. Give no datatype, or
// one for each side.
func (c *Comm) Sendrecv[T any](send []T, to, sendTag int, recv []T, from, recvTag int, layouts ...Datatype[T]) (Status, error) {
	out, in := comm.Side{Peer: to, Tag: sendTag}, comm.Side{Peer: from, Tag: recvTag}
	u, err := bothSides(&out, &in, send, recv, layouts)
	if c.watched() {
		defer c.enterExchange("Sendrecv", &out, &in, &err).Leave()
	}
	var s Status
	if err == nil {
		if s, err = u.status(c.comm.Sendrecv(&out, &in, out.Buffer == in.Buffer)); err == nil {
			return s, nil
		}
	}
	return s, c.exchangeError("Sendrecv", &out, &in, err)
}

// Isendrecv starts a Sendrecv.
func (c *Comm) Isendrecv[T any](send []T, to, sendTag int, recv []T, from, recvTag int, layouts ...Datatype[T]) Request {
	out, in := comm.Side{Peer: to, Tag: sendTag}, comm.Side{Peer: from, Tag: recvTag}
	u, err := bothSides(&out, &in, send, recv, layouts)
	if c.watched() {
		defer c.enterExchange("Isendrecv", &out, &in, &err).Leave()
	}
	record := new(engine.Request)
	if err == nil {
		err = c.comm.StartSendrecv(record, &out, &in, out.Buffer == in.Buffer)
	}
	if err != nil {
		return c.settled(c.exchangeError(isendrecvCall.String(), &out, &in, err))
	}
	return c.request(isendrecvCall, record, u)
}

// bothSides fills in the buffers of a Sendrecv.
func bothSides[T any](out, in *comm.Side, send, recv []T, layouts []Datatype[T]) (u unit, err error) {
	half := len(layouts) / 2
	if len(layouts) != 0 && len(layouts) != 2 {
		return 0, fault.New(fault.Arg, "%d datatypes for two buffers: give none, or one for each", len(layouts))
	}
	if out.Buffer, err = buffer(send, layouts[:half]); err != nil {
		return 0, err
	}
	in.Buffer, err = buffer(recv, layouts[half:])
	return unitOf(in.Buffer, layouts[half:]), err
}
