package comm

import (
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Part is one rank's part in a collective as its caller has asked for it, whatever algorithm then runs.
type Part struct {
	Comm   *Comm
	Kind   coll.Kind
	Sparse bool   // it is a sparse exchange, and has no Kind
	Series uint64 // which of the communicator's persistent collectives it is, from 1; or 0
	Root   int

	// SendBytes and ReceiveBytes are the size of one block; where blocks differ, of the caller's own.
	SendBytes, ReceiveBytes int
	Element                 int // the bytes of an operand, in a reduction

	// Sends and Receives list the blocks of a neighbourhood, those of an Alltoallv that
	// are not empty, and what a sparse exchange sends.
	Sends, Receives []Block
}

// A Block is data for a peer, or from one.
type Block struct{ Peer, Bytes int }

// A CollectiveObserver sees every valid collective of a process, the library's own too, on the caller's goroutine.
type CollectiveObserver interface {
	// Run precedes a blocking collective, and end follows it.
	Run(p *Part) (end func())
	// Start precedes one that completes a request.
	Start(p *Part, request *engine.Request)
}

type observerKey struct{}

// ObserveCollectives attaches the one observer of p, before any rank has begun.
func ObserveCollectives(p *engine.Process, o CollectiveObserver) {
	p.Shared(observerKey{}, func() any { return o })
	p.Watch()
}

func (c *Comm) observer() CollectiveObserver {
	if !c.engine.Watched() {
		return nil
	}
	o, _ := c.engine.Process().Shared(observerKey{}, func() any { return nil }).(CollectiveObserver)
	return o
}

// showBlocking takes a call that has not been checked.
func (c *Comm) showBlocking(call *coll.Call) (end func()) {
	o, checked := c.observer(), *call
	if o == nil || c.checkToRun(&checked) != nil {
		return func() {}
	}
	return o.Run(c.partOf(&checked))
}

// partOf describes a call that has been checked.
func (c *Comm) partOf(call *coll.Call) *Part {
	var s shape
	_ = c.shapeOf(call, &s) // it has succeeded once
	p, send, recv := &Part{Comm: c, Kind: call.Kind, Root: call.Root}, &call.Send, &call.Recv
	switch {
	case call.InPlace && s.send.used: // a scatter
		s.recv, recv = s.send, send
	case call.InPlace, call.Kind == coll.Bcast:
		s.send, send = s.recv, recv
	}
	if call.Op != nil && s.send.used {
		p.Element = send.Type.Size()
	}
	switch call.Kind {
	case coll.NeighborAllgather, coll.NeighborAlltoall:
		p.Sends, p.Receives = s.send.toNeighbors(send, call.Neighbors.Destinations), s.recv.toNeighbors(recv, call.Neighbors.Sources)
	case coll.Alltoallv:
		p.Sends, p.Receives = s.send.filled(send), s.recv.filled(recv)
	case coll.ReduceScatter:
		p.Element = recv.Type.Size()
		total, own := recv.Total(c.Size()), recv.Total(c.rank+1)-recv.Total(c.rank)
		p.SendBytes, p.ReceiveBytes = total*p.Element, own*p.Element
	default:
		p.SendBytes, p.ReceiveBytes = c.ownSize(&s.send, send), c.ownSize(&s.recv, recv)
	}
	return p
}

func (c *Comm) ownSize(s *side, b *coll.Blocks) int {
	if !s.used || c.IsInter() && b.Counts != nil {
		return 0
	}
	return s.sizeOf(b, c.rank)
}

func (s *side) toNeighbors(b *coll.Blocks, peers []int) (blocks []Block) {
	for i, peer := range peers {
		if peer != engine.ProcNull {
			blocks = append(blocks, Block{peer, s.sizeOf(b, i)})
		}
	}
	return blocks
}

func (s *side) filled(b *coll.Blocks) (blocks []Block) {
	for peer := range s.blocks {
		if bytes := s.sizeOf(b, peer); bytes > 0 {
			blocks = append(blocks, Block{peer, bytes})
		}
	}
	return blocks
}

func (c *Comm) sparsePart(out []coll.SparseMessage) *Part {
	p := &Part{Comm: c, Sparse: true}
	for _, message := range out {
		p.Sends = append(p.Sends, Block{message.Rank, message.Data.Size()})
	}
	return p
}

// A PersistentCollective is planned once and started many times.
type PersistentCollective struct {
	plan *coll.Persistent
	part *Part // nil unless it is observed
}

func (c *Comm) persistentCollective(plan *coll.Persistent, call *coll.Call) *PersistentCollective {
	p := &PersistentCollective{plan: plan}
	if c.observer() != nil {
		p.part = c.partOf(call)
		p.part.Series = c.nextOf(pairing{peer: engine.AnySource}) // which no partitioned operation has
	}
	return p
}

// Start begins one run, which completes the request.
func (p *PersistentCollective) Start(request *engine.Request) error {
	if p.part != nil {
		p.part.Comm.observer().Start(p.part, request)
	}
	return p.plan.Start(request)
}
