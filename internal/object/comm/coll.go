package comm

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
)

// collectives is made on first use, so that a new communicator costs little.
type collectives struct {
	member  atomic.Pointer[coll.Member] `c:"shared"`
	starter atomic.Pointer[coll.Member] // of the non-blocking calls
	cell    atomic.Pointer[Cell]
}

// A Cell is heap memory for the operand and the result of a collective on one value.
type Cell [8]uint64

var freedCells = sync.Pool{New: func() any { return new(Cell) }}

// BorrowCell returns a zeroed cell, usually the one last given to ReturnCell.
func (c *Comm) BorrowCell() *Cell {
	cell := c.collectives.cell.Swap(nil)
	if cell == nil {
		cell = freedCells.Get().(*Cell)
	}
	*cell = Cell{}
	return cell
}

// ReturnCell gives a cell back.
func (c *Comm) ReturnCell(cell *Cell) { c.collectives.cell.Store(cell) }

func (c *Comm) member() *coll.Member {
	if m := c.collectives.member.Load(); m != nil {
		return m
	}
	return c.newMember(&c.collectives.member, c.collectiveContext)
}

// Area is for the C library: see coll.Member.Area.
func (c *Comm) Area() (*area.Area, *atomic.Uint64) { return c.member().Area() }

// starter gives non-blocking calls an order of their own. The standard wants one
// order for all, and the checker holds a program to it; but other libraries let
// ranks interleave the two kinds differently, and programs rely on that.
func (c *Comm) starter() *coll.Member {
	if m := c.collectives.starter.Load(); m != nil {
		return m
	}
	if check.Of(c.engine.Process()) != nil {
		return c.member()
	}
	return c.newMember(&c.collectives.starter, coll.NonBlocking(c.collectiveContext))
}

func (c *Comm) newMember(slot *atomic.Pointer[coll.Member], context engine.Context) *coll.Member {
	var remote *group.Group
	if c.IsInter() {
		remote = c.peers
	}
	slot.CompareAndSwap(nil, coll.NewMember(c.engine, context, &c.origin.scope, c.group, remote, c.rank, c.typed, &c.interrupted))
	return slot.Load()
}

// Collective runs a call to its end. Like the other forms, it clears the parts
// of the call that this rank does not use, and keeps only the buffers.
func (c *Comm) Collective(call *coll.Call) error {
	if c.engine.Watched() {
		defer c.showBlocking(call)()
	}
	if err := c.usable(); err != nil {
		return err
	}
	if c.Size() == 1 { // it may have no message to fail
		if err := cmp.Or(c.engine.Process().Revoked(&c.scope), c.scope.Err()); err != nil {
			return err
		}
	}
	if c.scope.Until != nil { // so that other calls store nothing
		call.Bounded = &c.scope
	}
	blocking := c.member().Begin()
	if repeated, err := blocking.Repeat(call); repeated {
		return err
	}
	if err := c.checkToRun(call); err != nil {
		return blocking.Refuse(err)
	}
	return blocking.Run(call)
}

// StartCollective starts a call. After an error the request is untouched.
func (c *Comm) StartCollective(request *engine.Request, call *coll.Call) error {
	if err := c.checkToRun(call); err != nil {
		return c.RefuseStart(err)
	}
	call.Bounded = c.bounded()
	if o := c.observer(); o != nil {
		o.Start(c.partOf(call), request)
	}
	return c.starter().Start(request, call)
}

// InitCollective plans a persistent call.
func (c *Comm) InitCollective(call *coll.Call) (*PersistentCollective, error) {
	if err := c.checkCollective(call); err != nil {
		return nil, c.RefuseCollective(err)
	}
	call.Bounded = c.bounded()
	plan, err := c.member().Init(call)
	if err != nil {
		return nil, err
	}
	return c.persistentCollective(plan, call), nil
}

// RefuseCollective returns err, and gives the call that it refuses a sequence
// number, since other ranks may have gone ahead with theirs.
func (c *Comm) RefuseCollective(err error) error { return refuse(c.member(), err) }

// RefuseStart is RefuseCollective for a non-blocking call.
func (c *Comm) RefuseStart(err error) error { return refuse(c.starter(), err) }

func refuse(m *coll.Member, err error) error {
	if !errors.Is(err, engine.ErrInCallback) { // no other rank makes that call
		m.Skip(err)
	}
	return err
}

// RetractRefusal makes a collective that has just been refused count as never called.
func (c *Comm) RetractRefusal() {
	c.member().Retract()
	c.starter().Retract()
}

// Barrier returns once every rank has called it.
func (c *Comm) Barrier() error { return c.Collective(&coll.Call{Kind: coll.Barrier}) }

// Bcast copies the root's buffer to every rank's.
func (c *Comm) Bcast(buf datatype.Buffer, root int) error {
	return c.Collective(&coll.Call{Kind: coll.Bcast, Recv: coll.Blocks{Buffer: buf}, Root: root})
}

// Allreduce works in place if send is recv.
func (c *Comm) Allreduce(send, recv datatype.Buffer, op *reduce.Op) error {
	return c.Collective(&coll.Call{
		Kind: coll.Allreduce, Send: coll.Blocks{Buffer: send}, Recv: coll.Blocks{Buffer: recv}, Op: op,
		InPlace: send.Count > 0 && send == recv,
	})
}

// Allgather takes the whole of recv, and works in place if send is its own block.
func (c *Comm) Allgather(send, recv datatype.Buffer) error {
	peers := c.peers.Size()
	if recv.Count%peers != 0 {
		return c.RefuseCollective(fault.New(fault.Count, "%d elements do not make %d equal blocks", recv.Count, peers))
	}
	recv.Count /= peers
	return c.Collective(&coll.Call{
		Kind: coll.Allgather, Send: coll.Blocks{Buffer: send}, Recv: coll.Blocks{Buffer: recv},
		InPlace: !c.IsInter() && send.Count > 0 && send == recv.Sub(c.rank*recv.Count, recv.Count),
	})
}

// SparseExchange is the sparse exchange: see coll.Member.SparseExchange.
func (c *Comm) SparseExchange(out []coll.SparseMessage, allocate engine.Allocator) ([]coll.SparseMessage, error) {
	if err := c.usable(); err != nil {
		return nil, err
	}
	for _, message := range out {
		if peers := c.peers.Size(); uint(message.Rank) >= uint(peers) {
			return nil, c.RefuseCollective(fault.New(fault.Rank, "destination %d is not one of the %d ranks", message.Rank, peers))
		}
	}
	if o := c.observer(); o != nil {
		defer o.Run(c.sparsePart(out))()
	}
	return c.member().SparseExchange(out, allocate, c.bounded())
}

// A SparseMessage is bytes for a rank, or from one.
type SparseMessage struct {
	Rank int
	Data []byte
}

// SparseExchangeBytes is SparseExchange for bytes.
func (c *Comm) SparseExchangeBytes(out []SparseMessage) ([]SparseMessage, error) {
	messages := make([]coll.SparseMessage, len(out))
	for i, message := range out {
		messages[i] = coll.SparseMessage{Rank: message.Rank, Data: datatype.BytesOf(message.Data)}
	}
	messages, err := c.SparseExchange(messages, func(bytes int) datatype.Buffer { return datatype.BytesOf(make([]byte, bytes)) })
	in := make([]SparseMessage, len(messages))
	for i, message := range messages {
		in[i].Rank = message.Rank
		in[i].Data, _ = message.Data.Bytes()
	}
	return in, err
}
