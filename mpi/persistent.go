package mpi

import (
	"errors"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A Persistent is an operation that is checked and planned once, and then
// started any number of times on the same buffers. Start and Wait allocate
// nothing. It needs no freeing.
type Persistent struct {
	operation starter
	call      string
	comm      *Comm

	mu      sync.Mutex
	current Request
	lent    bool // current's record must keep its outcome
}

type starter interface{ Start(*engine.Request) error }

// persistent wraps an operation that has been prepared, or the error from trying.
func (c *Comm) persistent(call string, operation starter, err error) (*Persistent, error) {
	if err != nil {
		return nil, c.failed(call, err)
	}
	p := &Persistent{operation: operation, call: call, comm: c}
	p.current = c.request(callNamed(call), new(engine.Request), 0)
	return p, nil
}

// Start starts the operation, whose previous run must be complete.
func (p *Persistent) Start() (err error) {
	c := p.comm
	if c.watched() {
		defer c.enterOnRequests("Start", hook.Start, &err).Leave()
		if err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !c.process().Test(p.current.record) {
		return c.failed(p.call, fault.New(fault.Request, "Start while the previous start is in flight: Wait first"))
	}
	if p.lent {
		p.current.record, p.lent = new(engine.Request), false
	}
	return c.failed(p.call, p.operation.Start(p.current.record))
}

// Wait blocks until the latest start is complete, and returns its outcome.
// A Start from another goroutine waits for it.
func (p *Persistent) Wait() (s Status, err error) {
	if p.comm.watched() {
		defer p.comm.enterCompletion("Wait", &err).Leave()
		if err != nil {
			return s, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current.wait()
}

// Request returns the request of the latest start, for Test, Cancel, Done and
// the Wait family. The next Start then allocates a new one.
func (p *Persistent) Request() Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent = true
	return p.current
}

// Startall starts the operations in order, and returns their errors joined.
func Startall(operations ...*Persistent) (err error) {
	for _, p := range operations {
		err = errors.Join(err, p.Start())
	}
	return err
}

// SendInit prepares a persistent Send.
func (c *Comm) SendInit[T any](buf []T, to, tag int, layout ...Datatype[T]) (*Persistent, error) {
	return c.sendInit("SendInit", engine.Standard, to, tag)(buffer(buf, layout))
}

// SsendInit prepares a persistent Ssend.
func (c *Comm) SsendInit[T any](buf []T, to, tag int, layout ...Datatype[T]) (*Persistent, error) {
	return c.sendInit("SsendInit", engine.Synchronous, to, tag)(buffer(buf, layout))
}

// RsendInit prepares a persistent Rsend.
func (c *Comm) RsendInit[T any](buf []T, to, tag int, layout ...Datatype[T]) (*Persistent, error) {
	return c.sendInit("RsendInit", engine.Standard, to, tag)(buffer(buf, layout))
}

func (c *Comm) sendInit(call string, mode engine.Mode, to, tag int) func(datatype.Buffer, error) (*Persistent, error) {
	return func(b datatype.Buffer, err error) (*Persistent, error) {
		var operation *comm.Persistent
		if err == nil {
			operation, err = c.comm.SendInit(&comm.Side{Buffer: b, Peer: to, Tag: tag}, mode)
		}
		return c.persistent(call, operation, err)
	}
}

// BsendInit prepares a persistent Bsend, which copies buf at each start.
func (c *Comm) BsendInit[T any](buf []T, to, tag int, layout ...Datatype[T]) (*Persistent, error) {
	var operation *comm.Persistent
	b, err := buffer(buf, layout)
	if err == nil {
		operation, err = c.comm.BsendInit(&comm.Side{Buffer: b, Peer: to, Tag: tag}, func() *comm.SendBuffer { return nil })
	}
	return c.persistent("BsendInit", operation, err)
}

// RecvInit prepares a persistent Recv.
func (c *Comm) RecvInit[T any](buf []T, from, tag int, layout ...Datatype[T]) (*Persistent, error) {
	var operation *comm.Persistent
	b, err := buffer(buf, layout)
	if err == nil {
		operation, err = c.comm.RecvInit(&comm.Side{Buffer: b, Peer: from, Tag: tag})
	}
	p, err := c.persistent("RecvInit", operation, err)
	if err == nil {
		p.current.unit = unitOf(b, layout)
	}
	return p, err
}
