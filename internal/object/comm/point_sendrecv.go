package comm

import (
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// sendrecv is a checked pair of transfers, either of which ProcNull may have removed.
type sendrecv struct {
	send, recv   [1]engine.Transfer
	sends, recvs int
	copied       *[]byte // what is sent in place
}

var errSidesOverlap = fault.New(fault.Buffer, "the send and receive buffers overlap: make them disjoint, or exactly the same to replace in place")

var copies = sync.Pool{New: func() any { return new([]byte) }}

func (c *Comm) prepareSendrecv(x *sendrecv, send, recv *Side, inPlace bool) error {
	sending, err := c.outgoing(&x.send[0], send)
	if err != nil {
		return err
	}
	receiving, err := c.incoming(&x.recv[0], recv)
	if err != nil {
		return err
	}
	if sending {
		x.sends = 1
	}
	if receiving {
		x.recvs = 1
	}
	if !sending || !receiving || !inPlace && !datatype.Overlap(send.Buffer, recv.Buffer) {
		return nil
	}
	if !inPlace {
		if err := fault.Breach(errSidesOverlap); err != nil {
			return err
		}
	}
	x.copied = copies.Get().(*[]byte)
	*x.copied = packed(*x.copied, send.Buffer)
	x.send[0].Buffer = datatype.BytesOf(*x.copied)
	return nil
}

// packed returns the wire form of buf, in room if it fits.
func packed(room []byte, buf datatype.Buffer) []byte {
	if size := buf.Size(); cap(room) < size {
		room = make([]byte, size)
	} else {
		room = room[:size]
	}
	buf.Pack(room, 0)
	return room
}

// end returns the status of the receive, given that of the exchange.
func (x *sendrecv) end(s engine.Status) engine.Status {
	if x.copied != nil {
		copies.Put(x.copied)
	}
	if x.recvs == 0 {
		return ProcNullStatus
	}
	return s
}

// Sendrecv sends and receives at once. In place, both sides have the same buffer.
func (c *Comm) Sendrecv(send, recv *Side, inPlace bool) (engine.Status, error) {
	var x sendrecv
	if err := c.prepareSendrecv(&x, send, recv, inPlace); err != nil {
		return engine.EmptyStatus, err
	}
	s, err := c.engine.ExchangeStatus(x.recv[:x.recvs], x.send[:x.sends])
	return x.end(s), err
}

// StartSendrecv starts what Sendrecv does. After an error the request is untouched.
func (c *Comm) StartSendrecv(request *engine.Request, send, recv *Side, inPlace bool) error {
	x := &startedSendrecv{rank: c.engine, request: request}
	if err := c.prepareSendrecv(&x.sendrecv, send, recv, inPlace); err != nil {
		return err
	}
	c.engine.BeginExchanges(request, "a send and a receive", &x.exchange)
	c.engine.StartExchange(&x.exchange, x.recv[:x.recvs], x.send[:x.sends], x)
	return nil
}

type startedSendrecv struct {
	sendrecv
	exchange engine.Exchange
	rank     *engine.Rank
	request  *engine.Request
}

func (x *startedSendrecv) Continue(err error) {
	x.rank.Complete(x.request, x.end(x.exchange.Status()), err)
}
