package comm

import (
	"runtime"

	"github.com/navette-mpi/navette/internal/engine"
)

// A Persistent is a checked send or receive that can be started many times. It
// stays good if its communicator is freed.
type Persistent struct {
	rank     *engine.Rank
	transfer engine.Transfer
	null     bool
	receives bool
	buffer   func() *SendBuffer // not nil for a buffered send
}

// SendInit prepares a send.
func (c *Comm) SendInit(s *Side, mode engine.Mode) (*Persistent, error) {
	p := &Persistent{rank: c.engine, transfer: engine.Transfer{Mode: mode}}
	return p.checked(c.outgoing(&p.transfer, s))
}

// BsendInit prepares a buffered send. At each start, buffer gives the argument of Bsend.
func (c *Comm) BsendInit(s *Side, buffer func() *SendBuffer) (*Persistent, error) {
	p := &Persistent{rank: c.engine, buffer: buffer}
	return p.checked(c.outgoing(&p.transfer, s))
}

// RecvInit prepares a receive.
func (c *Comm) RecvInit(s *Side) (*Persistent, error) {
	p := &Persistent{rank: c.engine, receives: true, transfer: engine.Transfer{Mode: engine.Immediate}}
	c.ownMetadata().receives.Add(1)
	runtime.AddCleanup(p, func(c *Comm) {
		c.ownMetadata().receives.Add(-1)
		c.retireIfUnused()
	}, c)
	return p.checked(c.incoming(&p.transfer, s))
}

func (p *Persistent) checked(ok bool, err error) (*Persistent, error) {
	if err != nil {
		return nil, err
	}
	p.null = !ok
	return p, nil
}

// Start starts the operation in a complete request, which stays complete after an error.
func (p *Persistent) Start(request *engine.Request) error {
	switch {
	case p.null && p.receives:
		request.Resolve(ProcNullStatus, nil)
	case p.null:
		request.Resolve(engine.EmptyStatus, nil)
	case p.receives:
		p.rank.StartRecv(request, &p.transfer)
	case p.transfer.Scope.Err() != nil:
		request.Resolve(engine.EmptyStatus, nil)
		return p.transfer.Scope.Err()
	case p.buffer != nil:
		request.Resolve(engine.EmptyStatus, nil)
		return bsend(p.rank, p.transfer, p.buffer())
	default:
		p.rank.StartSend(request, &p.transfer)
	}
	return nil
}
