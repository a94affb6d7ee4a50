package bind

import (
	"cmp"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// An attachment is memory that the program has set aside for buffered sends.
type attachment struct {
	*comm.SendBuffer
	at   address
	size int
}

// A bufferPlace is the process, a session or a communicator, each of which can have an attachment.
type bufferPlace struct{ atomic.Pointer[attachment] }

var (
	processBuffer bufferPlace
	noRoom        = comm.NewSendBuffer(0)
)

func (p *bufferPlace) attach(at address, size int) error {
	room := size
	if at == MPI_BUFFER_AUTOMATIC {
		room, size = -1, 0
	} else if _, err := at.bytes(size, "the buffer"); err != nil {
		return err
	}
	if !p.CompareAndSwap(nil, &attachment{comm.NewSendBuffer(room), at, size}) {
		return fault.New(fault.Buffer, "a buffer is attached already; detach it first")
	}
	return nil
}

// detach gives NULL and 0 if nothing is attached, which lets a library save and restore the buffer.
func (p *bufferPlace) detach(variable *address) (int, error) {
	a := p.Swap(nil)
	if a == nil {
		*variable = 0
		return 0, nil
	}
	*variable = a.at
	return a.size, a.Flush()
}

func (p *bufferPlace) flush() error {
	if a := p.Load(); a != nil {
		return a.Flush()
	}
	return nil
}

func (p *bufferPlace) startFlush(o *owner) (handle, error) {
	if err := running(); err != nil {
		return 0, err
	}
	h, r := o.newRequest()
	if a := p.Load(); a != nil {
		ownRank.Begin(&r.Request, "a flush of buffered sends")
		wait := a.StartFlush()
		go func() { ownRank.Complete(&r.Request, engine.EmptyStatus, wait()) }()
	}
	return h, nil
}

// sendBuffer returns the buffer for c's buffered sends.
func (c *communicator) sendBuffer() *comm.SendBuffer {
	a := c.buffer.Load()
	if a == nil && c.session != nil {
		a = c.session.buffer.Load()
	}
	if a = cmp.Or(a, processBuffer.Load()); a != nil {
		return a.SendBuffer
	}
	return noRoom
}

func mpiBsend(to *comm.Side, c *communicator) error { return c.Bsend(to, c.sendBuffer()) }

func mpiIbsend(to *comm.Side, c *communicator) (handle, error) {
	h, _ := c.newRequest()
	return issued(h, mpiBsend(to, c))
}

func mpiBsendInit(to *comm.Side, c *communicator) (handle, error) {
	return c.persistent(c.BsendInit(to, c.sendBuffer))
}

func mpiBufferAttach(at address, size int) error     { return processBuffer.attach(at, size) }
func mpiBufferDetach(variable *address) (int, error) { return processBuffer.detach(variable) }
func mpiBufferFlush() error                          { return processBuffer.flush() }
func mpiBufferIflush() (handle, error)               { return processBuffer.startFlush(noOwner) }

func mpiCommAttachBuffer(c *communicator, at address, size int) error {
	return c.buffer.attach(at, size)
}

func mpiCommDetachBuffer(c *communicator, variable *address) (int, error) {
	return c.buffer.detach(variable)
}

func mpiCommFlushBuffer(c *communicator) error            { return c.buffer.flush() }
func mpiCommIflushBuffer(c *communicator) (handle, error) { return c.buffer.startFlush(&c.owner) }
