package comm

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// ProcNullStatus is the status of a receive from ProcNull.
var ProcNullStatus = engine.Status{Source: engine.ProcNull, Tag: engine.AnyTag}

// A Side is the arguments of a send or of a receive.
type Side struct {
	Buffer    datatype.Buffer
	Peer, Tag int
}

// outgoing checks a send and describes it in t. It returns false if there is
// nothing to do, because of an error or of ProcNull.
func (c *Comm) outgoing(t *engine.Transfer, s *Side) (bool, error) {
	if uint(s.Peer) >= uint(c.peers.Size()) || uint(s.Tag) > engine.MaxTag || c.freed.Load() {
		return false, c.refuse(s.Peer, s.Tag, false)
	}
	if err := c.scope.Err(); err != nil {
		return false, err
	}
	t.Buffer, t.Context, t.Peer, t.Source, t.Tag = s.Buffer, c.context, c.peers.Endpoint(s.Peer), c.rank, s.Tag
	t.Scope, t.Signature = &c.scope, c.signatureOf(s.Buffer.Type)
	return true, nil
}

// incoming is outgoing for a receive.
func (c *Comm) incoming(t *engine.Transfer, s *Side) (bool, error) {
	named := uint(s.Peer) < uint(c.peers.Size())
	if !named && s.Peer != engine.AnySource || uint(s.Tag) > engine.MaxTag && s.Tag != engine.AnyTag || c.freed.Load() {
		return false, c.refuse(s.Peer, s.Tag, true)
	}
	if err := s.Buffer.CheckWritable(); err != nil {
		return false, err
	}
	t.Buffer, t.Context, t.Source, t.Tag, t.Scope = s.Buffer, c.context, s.Peer, s.Tag, &c.scope
	if t.Signature = c.signatureOf(s.Buffer.Type); named {
		t.Peer = c.peers.Endpoint(s.Peer)
	}
	return true, nil
}

// refuse says what is wrong with a call's arguments. It returns nil for a good call to ProcNull.
func (c *Comm) refuse(peer, tag int, wildcards bool) error {
	if err := c.usable(); err != nil {
		return err
	}
	switch {
	case peer == engine.AnySource && !wildcards:
		return fault.New(fault.Rank, "rank %d, the wildcard, is no destination: use 0 to %d, or ProcNull", peer, c.peers.Size()-1)
	case uint(peer) >= uint(c.peers.Size()) && peer != engine.ProcNull && peer != engine.AnySource:
		return fault.New(fault.Rank, "there is no rank %d: the communicator's ranks are 0 to %d", peer, c.peers.Size()-1)
	case uint(tag) > engine.MaxTag && (tag != engine.AnyTag || !wildcards):
		return fault.New(fault.Tag, "tag %d is out of range: use 0 to %d", tag, engine.MaxTag)
	}
	return nil
}

// Send is a blocking send.
func (c *Comm) Send(s *Side, mode engine.Mode) error {
	if data, ok := s.Buffer.Bytes(); ok && mode == engine.Standard && c.scope.Until == nil && c.SendPlain(data, s.Peer, s.Tag, c.signatureOf(s.Buffer.Type), false) {
		return nil
	}
	t := engine.Transfer{Mode: mode}
	if ok, err := c.outgoing(&t, s); !ok {
		return cmp.Or(err, c.engine.Process().Revoked(&c.scope))
	}
	return c.engine.Send(&t)
}

// mayForget reports whether a receive can do without its datatype, as on the fast path for plain data.
func (c *Comm) mayForget(t *datatype.Type) bool {
	return !c.engine.Watched() && (!c.typed || t == nil || t.Predefined())
}

// Recv is a blocking receive.
func (c *Comm) Recv(s *Side) (engine.Status, error) {
	if into, ok := s.Buffer.Bytes(); ok && c.mayForget(s.Buffer.Type) {
		if done, status, err := c.RecvPlain(into, s.Peer, s.Tag, c.signatureOf(s.Buffer.Type)); done {
			return status, err
		}
	}
	var t engine.Transfer
	if ok, err := c.incoming(&t, s); !ok {
		return ProcNullStatus, cmp.Or(err, c.engine.Process().Revoked(&c.scope))
	}
	return c.engine.Recv(&t)
}

// Isend starts a send. The request is nil if the send is complete already.
func (c *Comm) Isend(s *Side, mode engine.Mode) (*engine.Request, error) {
	t := engine.Transfer{Mode: mode}
	if ok, err := c.outgoing(&t, s); !ok {
		return nil, err
	}
	return c.engine.Isend(&t), nil
}

// Irecv starts a receive, into what allocate returns if that is not nil.
func (c *Comm) Irecv(s *Side, allocate engine.Allocator) (*engine.Request, error) {
	var t engine.Transfer
	ok, err := c.incoming(&t, s)
	if ok {
		return c.engine.Irecv(&t, allocate), nil
	}
	request := c.engine.Process().NewRequest()
	request.Resolve(ProcNullStatus, nil)
	return request, err
}

// StartSend starts a send in a request of the caller's, which is complete after an error.
func (c *Comm) StartSend(request *engine.Request, s *Side, mode engine.Mode) error {
	if data, ok := s.Buffer.Bytes(); ok && mode == engine.Standard && c.scope.Until == nil && c.SendPlain(data, s.Peer, s.Tag, c.signatureOf(s.Buffer.Type), true) {
		request.Resolve(engine.EmptyStatus, nil)
		return nil
	}
	t := engine.Transfer{Mode: mode}
	if ok, err := c.outgoing(&t, s); !ok {
		request.Resolve(engine.EmptyStatus, nil)
		return err
	}
	c.engine.StartSend(request, &t)
	return nil
}

// StartRecv starts a receive in a request of the caller's, which is complete after an error.
func (c *Comm) StartRecv(request *engine.Request, s *Side) error {
	if into, ok := s.Buffer.Bytes(); ok && c.scope.Until == nil && c.mayForget(s.Buffer.Type) {
		if started, _ := c.StartRecvPlain(request, into, s.Peer, s.Tag, c.signatureOf(s.Buffer.Type)); started != nil {
			return nil
		}
	}
	t := engine.Transfer{Mode: engine.Immediate}
	if ok, err := c.incoming(&t, s); !ok {
		request.Resolve(ProcNullStatus, nil)
		return err
	}
	c.engine.StartRecv(request, &t)
	return nil
}
