package bind

import (
	"cmp"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// An attachment is memory that the program has set aside for buffered sends.
type attachment struct {
	*comm.SendBuffer
	at   cmem.Address
	size int
}

// A bufferSlot is the process, a session or a communicator, each of which can have an attachment.
type bufferSlot struct{ atomic.Pointer[attachment] }

var (
	processBuffer bufferSlot
	noRoom        = comm.NewSendBuffer(0)
)

func (p *bufferSlot) attach(at cmem.Address, size int) error {
	room := size
	if at == abi.MPI_BUFFER_AUTOMATIC {
		room, size = -1, 0
	} else if _, err := at.Bytes(size, "the buffer"); err != nil {
		return err
	}
	if !p.CompareAndSwap(nil, &attachment{comm.NewSendBuffer(room), at, size}) {
		return fault.New(fault.Buffer, "a buffer is attached already; detach it first")
	}
	return nil
}

// detach gives NULL and 0 if nothing is attached, which lets a library save and restore the buffer.
func (p *bufferSlot) detach(variable *cmem.Address) (int, error) {
	a := p.Swap(nil)
	if a == nil {
		*variable = 0
		return 0, nil
	}
	*variable = a.at
	return a.size, a.Flush()
}

func (p *bufferSlot) flush() error {
	if a := p.Load(); a != nil {
		return a.Flush()
	}
	return nil
}

func (p *bufferSlot) startFlush(o *owner) (abi.Handle, error) {
	if err := self.Running(); err != nil {
		return 0, err
	}
	h, r := o.newRequest()
	if a := p.Load(); a != nil {
		o.on().rank.Begin(&r.Request, "a flush of buffered sends")
		wait := a.StartFlush()
		go func() { o.on().rank.Complete(&r.Request, engine.EmptyStatus, wait()) }()
	}
	return issued(h, nil)
}

// sendBuffer returns the buffer for c's buffered sends.
func (c *Comm) sendBuffer() *comm.SendBuffer {
	a := c.buffer.Load()
	if a == nil && c.session != nil {
		a = c.session.buffer.Load()
	}
	if a = cmp.Or(a, processBuffer.Load()); a != nil {
		return a.SendBuffer
	}
	return noRoom
}

func Bsend(to *comm.Side, c *Comm) error { return c.Bsend(to, c.sendBuffer()) }

func Ibsend(to *comm.Side, c *Comm) (abi.Handle, error) {
	h, _ := c.newRequest()
	return issued(h, Bsend(to, c))
}

func BsendInit(to *comm.Side, c *Comm) (abi.Handle, error) {
	return c.persistent(c.BsendInit(to, c.sendBuffer))
}

func BufferAttach(at cmem.Address, size int) error     { return processBuffer.attach(at, size) }
func BufferDetach(variable *cmem.Address) (int, error) { return processBuffer.detach(variable) }
func BufferFlush() error                               { return processBuffer.flush() }
func BufferIflush() (abi.Handle, error)                { return processBuffer.startFlush(noOwner) }

func CommAttachBuffer(c *Comm, at cmem.Address, size int) error {
	return c.buffer.attach(at, size)
}

func CommDetachBuffer(c *Comm, variable *cmem.Address) (int, error) {
	return c.buffer.detach(variable)
}

func CommFlushBuffer(c *Comm) error                { return c.buffer.flush() }
func CommIflushBuffer(c *Comm) (abi.Handle, error) { return c.buffer.startFlush(&c.owner) }
