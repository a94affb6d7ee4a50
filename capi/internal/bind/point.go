package bind

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A ready send is a standard one.

func mpiSend(to *comm.Side, c *communicator) error {
	return c.Send(to, engine.Standard)
}

func mpiSsend(to *comm.Side, c *communicator) error {
	return c.Send(to, engine.Synchronous)
}

func mpiRsend(to *comm.Side, c *communicator) error { return mpiSend(to, c) }

func mpiRecv(from *comm.Side, c *communicator, s statuses) error {
	return s.report(c.Recv(from))
}

func mpiIsend(to *comm.Side, c *communicator) (handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSend(&r.Request, to, engine.Standard))
}

func mpiIssend(to *comm.Side, c *communicator) (handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSend(&r.Request, to, engine.Synchronous))
}

func mpiIrsend(to *comm.Side, c *communicator) (handle, error) { return mpiIsend(to, c) }

func mpiIrecv(into span, source, tag int, c *communicator) (handle, error) {
	b, err := into.buffer()
	if err != nil {
		return 0, err
	}
	h, r := c.newRequest()
	if h, err = issued(h, c.StartRecv(&r.Request, &comm.Side{Buffer: b, Peer: source, Tag: tag})); err == nil {
		runs.afterReceive(c, into.datatype, &b)
	}
	return h, err
}

func (c *communicator) persistent(operation *comm.Persistent, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	h, r := c.newRequest()
	r.persist(operation.Start)
	return h, nil
}

func mpiSendInit(to *comm.Side, c *communicator) (handle, error) {
	return c.persistent(c.SendInit(to, engine.Standard))
}

func mpiSsendInit(to *comm.Side, c *communicator) (handle, error) {
	return c.persistent(c.SendInit(to, engine.Synchronous))
}

func mpiRsendInit(to *comm.Side, c *communicator) (handle, error) { return mpiSendInit(to, c) }

func mpiRecvInit(from *comm.Side, c *communicator) (handle, error) {
	return c.persistent(c.RecvInit(from))
}

func mpiSendrecv(to, from *comm.Side, c *communicator, s statuses) error {
	return s.report(c.Sendrecv(to, from, false))
}

func mpiSendrecvReplace(to *comm.Side, source, tag int, c *communicator, s statuses) error {
	return s.report(c.Sendrecv(to, &comm.Side{Buffer: to.Buffer, Peer: source, Tag: tag}, true))
}

func mpiIsendrecv(to, from *comm.Side, c *communicator) (handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSendrecv(&r.Request, to, from, false))
}

func mpiIsendrecvReplace(to *comm.Side, source, tag int, c *communicator) (handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSendrecv(&r.Request, to, &comm.Side{Buffer: to.Buffer, Peer: source, Tag: tag}, true))
}

func mpiProbe(source, tag int, c *communicator, s statuses) error {
	return s.report(c.Probe(source, tag, nil))
}

func mpiIprobe(source, tag int, c *communicator, s statuses) (bool, error) {
	outcome, found, err := c.Iprobe(source, tag, nil)
	if found {
		s.set(outcome)
	}
	return found, err
}

// A message is what a matched probe has taken.
type message struct {
	comm.Message
	comm *communicator
}

var messages = table[message]{kind: messageKind}

// probed returns the handle that a matched probe gives the program, having reserved h.
func probed(h handle, outcome engine.Status, found bool, s statuses) handle {
	if !found {
		messages.recycle(h)
		return MPI_MESSAGE_NULL
	}
	if s.set(outcome); outcome.Source == MPI_PROC_NULL {
		messages.recycle(h)
		return MPI_MESSAGE_NO_PROC
	}
	return h
}

func mpiMprobe(source, tag int, c *communicator, s statuses) (handle, error) {
	h, m := messages.reserve()
	*m = message{comm: c}
	outcome, err := c.Probe(source, tag, &m.Message)
	return probed(h, outcome, err == nil, s), err
}

func mpiImprobe(source, tag int, c *communicator, s statuses) (bool, handle, error) {
	h, m := messages.reserve()
	*m = message{comm: c}
	outcome, found, err := c.Iprobe(source, tag, &m.Message)
	return found, probed(h, outcome, found, s), err
}

func mpiImrecv(data datatype.Buffer, variable *handle) (handle, error) {
	if *variable == MPI_MESSAGE_NO_PROC {
		h, r := noOwner.newRequest()
		r.Resolve(comm.ProcNullStatus, nil)
		*variable = MPI_MESSAGE_NULL
		return h, running()
	}
	m, err := messages.get(*variable)
	if err != nil {
		return 0, err
	}
	if err := data.CheckWritable(); err != nil {
		return 0, m.comm.blame(err)
	}
	h, r := m.comm.newRequest()
	m.StartRecv(&r.Request, data)
	messages.recycle(*variable)
	*variable = MPI_MESSAGE_NULL
	return h, nil
}

func mpiMrecv(data datatype.Buffer, variable *handle, s statuses) error {
	h, err := mpiImrecv(data, variable)
	if err != nil {
		return err
	}
	return mpiWait(&h, s)
}
