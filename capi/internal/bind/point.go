package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A ready send is a standard one.

func Send(to *comm.Side, c *Comm) error {
	return c.Send(to, engine.Standard)
}

func Ssend(to *comm.Side, c *Comm) error {
	return c.Send(to, engine.Synchronous)
}

func Rsend(to *comm.Side, c *Comm) error { return Send(to, c) }

func Recv(from *comm.Side, c *Comm, s Statuses) error {
	return s.report(c.Recv(from))
}

func Isend(to *comm.Side, c *Comm) (abi.Handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSend(&r.Request, to, engine.Standard))
}

func Issend(to *comm.Side, c *Comm) (abi.Handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSend(&r.Request, to, engine.Synchronous))
}

func Irsend(to *comm.Side, c *Comm) (abi.Handle, error) { return Isend(to, c) }

func Irecv(from *comm.Side, c *Comm) (abi.Handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartRecv(&r.Request, from))
}

func (c *Comm) persistent(operation *comm.Persistent, err error) (abi.Handle, error) {
	if err != nil {
		return 0, err
	}
	h, r := c.newRequest()
	r.persist(operation.Start)
	return h, nil
}

func SendInit(to *comm.Side, c *Comm) (abi.Handle, error) {
	return c.persistent(c.SendInit(to, engine.Standard))
}

func SsendInit(to *comm.Side, c *Comm) (abi.Handle, error) {
	return c.persistent(c.SendInit(to, engine.Synchronous))
}

func RsendInit(to *comm.Side, c *Comm) (abi.Handle, error) { return SendInit(to, c) }

func RecvInit(from *comm.Side, c *Comm) (abi.Handle, error) {
	return c.persistent(c.RecvInit(from))
}

func Sendrecv(to, from *comm.Side, c *Comm, s Statuses) error {
	return s.report(c.Sendrecv(to, from, false))
}

func SendrecvReplace(to *comm.Side, source, tag int, c *Comm, s Statuses) error {
	return s.report(c.Sendrecv(to, &comm.Side{Buffer: to.Buffer, Peer: source, Tag: tag}, true))
}

func Isendrecv(to, from *comm.Side, c *Comm) (abi.Handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSendrecv(&r.Request, to, from, false))
}

func IsendrecvReplace(to *comm.Side, source, tag int, c *Comm) (abi.Handle, error) {
	h, r := c.newRequest()
	return issued(h, c.StartSendrecv(&r.Request, to, &comm.Side{Buffer: to.Buffer, Peer: source, Tag: tag}, true))
}

func Probe(source, tag int, c *Comm, s Statuses) error {
	return s.report(c.Probe(source, tag, nil))
}

func Iprobe(source, tag int, c *Comm, s Statuses) (bool, error) {
	outcome, found, err := c.Iprobe(source, tag, nil)
	if found {
		s.set(outcome)
	}
	return found, err
}

// A message is what a matched probe has taken.
type message struct {
	comm.Message `c:"shared"`
	comm         *Comm `c:"shared"`
}

var messages = handle.Table[message]{Kind: handle.Message}

// probed returns the handle that a matched probe gives the program, having reserved h.
func probed(h abi.Handle, outcome engine.Status, found bool, s Statuses) abi.Handle {
	if !found {
		messages.Recycle(h)
		return abi.MPI_MESSAGE_NULL
	}
	if s.set(outcome); outcome.Source == abi.MPI_PROC_NULL {
		messages.Recycle(h)
		return abi.MPI_MESSAGE_NO_PROC
	}
	return h
}

func Mprobe(source, tag int, c *Comm, s Statuses) (abi.Handle, error) {
	h, m := messages.ReserveFrom(&c.vci.messages)
	*m = message{comm: c}
	outcome, err := c.Probe(source, tag, &m.Message)
	return probed(h, outcome, err == nil, s), err
}

func Improbe(source, tag int, c *Comm, s Statuses) (bool, abi.Handle, error) {
	h, m := messages.ReserveFrom(&c.vci.messages)
	*m = message{comm: c}
	outcome, found, err := c.Iprobe(source, tag, &m.Message)
	return found, probed(h, outcome, found, s), err
}

func Imrecv(data datatype.Buffer, variable *abi.Handle) (abi.Handle, error) {
	if *variable == abi.MPI_MESSAGE_NO_PROC {
		h, r := noOwner.newRequest()
		r.Resolve(comm.ProcNullStatus, nil)
		*variable = abi.MPI_MESSAGE_NULL
		return issued(h, self.Running())
	}
	m, err := messages.Get(*variable)
	if err != nil {
		return 0, err
	}
	if err := data.CheckWritable(); err != nil {
		return 0, m.comm.withHandler(err)
	}
	h, r := m.comm.newRequest()
	m.StartRecv(&r.Request, data)
	messages.Recycle(*variable)
	*variable = abi.MPI_MESSAGE_NULL
	return issued(h, nil)
}

func Mrecv(data datatype.Buffer, variable *abi.Handle, s Statuses) error {
	h, err := Imrecv(data, variable)
	if err != nil {
		return err
	}
	return Wait(&h, s)
}
