package comm

import (
	"math"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A side says how a collective uses its send or its receive buffer on this rank.
type side struct {
	used   bool
	blocks int   // 0 for a buffer that is not divided among peers
	peers  []int // in a neighbourhood
}

// A shape is the use of both.
type shape struct {
	send, recv side
	readOnly   bool // recv is only read, as at the root of a broadcast
}

var undivided = side{used: true}

// Blocks returns into how many blocks a call divides each buffer on this rank:
// 1 for a buffer that is not divided, and 0 for one that is not used. The faces
// need that to read their arguments. The buffers of call are not looked at.
func (c *Comm) Blocks(call *coll.Call) (send, recv int, err error) {
	var s shape
	err = c.shapeOf(call, &s)
	return s.send.count(), s.recv.count(), err
}

func (s *side) count() int {
	if s.used && s.blocks == 0 && s.peers == nil {
		return 1
	}
	return s.blocks
}

func (c *Comm) shapeOf(call *coll.Call, s *shape) error {
	if err := c.usable(); err != nil {
		return err
	}
	each := side{used: true, blocks: c.peers.Size()}
	switch call.Kind {
	case coll.Barrier:
	case coll.Allreduce, coll.ReduceScatter:
		s.send, s.recv = undivided, undivided
	case coll.Scan, coll.Exscan:
		if c.IsInter() {
			return fault.New(fault.Comm, "an intercommunicator has no scans; merge it first")
		}
		s.send, s.recv.used = undivided, call.Kind == coll.Scan || c.Rank() > 0 || call.InPlace
	case coll.Allgather, coll.Allgatherv:
		s.send, s.recv = undivided, each
	case coll.Alltoall, coll.Alltoallv:
		s.send, s.recv = each, each
	case coll.NeighborAllgather, coll.NeighborAlltoall:
		return c.neighborShape(call, s)
	default:
		return c.rootedShape(call, s, each)
	}
	return c.shapeInPlace(call, &s.send, true)
}

func (c *Comm) rootedShape(call *coll.Call, s *shape, each side) error {
	root, member := call.Root == c.Rank(), true
	if c.IsInter() {
		root, member = call.Root == coll.Root, call.Root != coll.Root && call.Root != engine.ProcNull
	}
	if member && uint(call.Root) >= uint(each.blocks) {
		return c.badRoot(call.Root)
	}
	if !root {
		each = side{}
	}
	switch call.Kind {
	case coll.Bcast:
		s.recv.used, s.readOnly = root || member, root
		return c.shapeInPlace(call, nil, false)
	case coll.Reduce:
		s.send.used, s.recv.used = member, root
	case coll.Gather, coll.Gatherv:
		s.send.used, s.recv = member, each
	default:
		s.send, s.recv.used = each, member
		return c.shapeInPlace(call, &s.recv, root)
	}
	return c.shapeInPlace(call, &s.send, root)
}

func (c *Comm) badRoot(root int) error {
	if c.IsInter() {
		return fault.New(fault.Root, "root %d is not Root, ProcNull or one of the remote group's %d ranks", root, c.peers.Size())
	}
	return fault.New(fault.Root, "root %d is not one of the %d ranks", root, c.Size())
}

func (c *Comm) neighborShape(call *coll.Call, s *shape) (err error) {
	if call.Neighbors, err = c.neighbors(); err != nil {
		return err
	}
	sideOf := func(peers []int) side {
		return side{used: len(peers) > 0, blocks: len(peers), peers: peers}
	}
	s.send, s.recv = sideOf(call.Neighbors.Destinations), sideOf(call.Neighbors.Sources)
	if call.Kind == coll.NeighborAllgather {
		s.send = side{used: s.send.used}
	}
	return c.shapeInPlace(call, nil, false)
}

// shapeInPlace drops the side that working in place makes needless.
func (c *Comm) shapeInPlace(call *coll.Call, needless *side, allowed bool) error {
	switch {
	case !call.InPlace:
		return nil
	case c.IsInter():
		return fault.New(fault.Buffer, "nothing works in place on an intercommunicator; use separate buffers")
	case needless == nil:
		return fault.New(fault.Buffer, "this operation has no in-place form; use separate buffers")
	case !allowed:
		return fault.New(fault.Buffer, "only the root may work in place")
	}
	*needless = side{}
	return nil
}

// checkCollective checks a call, and clears what it does not use.
func (c *Comm) checkCollective(call *coll.Call) error {
	var s shape
	if err := c.shapeOf(call, &s); err != nil {
		return err
	}
	if !s.send.used {
		call.Send = coll.Blocks{}
	}
	if !s.recv.used {
		call.Recv = coll.Blocks{}
	}
	send, recv := call.Send, call.Recv
	if call.Kind == coll.ReduceScatter {
		if err := c.sizeReduceScatter(call, &send, &recv); err != nil {
			return err
		}
	}
	if err := s.send.check(&send, "send"); err != nil {
		return err
	}
	if err := s.recv.check(&recv, "receive"); err != nil {
		return err
	}
	if err := c.checkAgreement(call, &s); err != nil || s.readOnly {
		return err
	}
	return checkDisjoint(&s, &send, &recv)
}

// sizeReduceScatter makes send and recv the whole buffers that the counts imply.
func (c *Comm) sizeReduceScatter(call *coll.Call, send, recv *coll.Blocks) error {
	call.Recv.Offsets, call.Send.Counts = nil, nil
	total, err := totalOf(&call.Recv, c.Size(), "receive")
	if err != nil {
		return err
	}
	if recv.Counts != nil {
		recv.Count = recv.Counts[c.Rank()]
	}
	if call.InPlace {
		recv.Count = total
	} else {
		send.Count, call.Send.Count = total, total
	}
	send.Counts, recv.Counts = nil, nil
	return nil
}

// totalOf returns the number of elements in n blocks.
func totalOf(b *coll.Blocks, n int, name string) (total int, err error) {
	if b.Counts == nil {
		if b.Count < 0 || b.Count > math.MaxInt/n {
			return 0, fault.New(fault.Count, "%d %s blocks of %d elements: the count is negative or the total overflows", n, name, b.Count)
		}
		return b.Count * n, nil
	}
	if len(b.Counts) != n {
		return 0, fault.New(fault.Count, "there are %d %s counts for %d peers", len(b.Counts), name, n)
	}
	for i, count := range b.Counts {
		if count < 0 || count > math.MaxInt-total {
			return 0, fault.New(fault.Count, "%s count %d, of block %d, is negative or makes the total overflow", name, count, i)
		}
		total += count
	}
	return total, nil
}

// check also turns blocks that follow one another into a single buffer.
func (s *side) check(b *coll.Blocks, name string) (err error) {
	if !s.used {
		return nil
	}
	if s.blocks == 0 {
		if b.Counts != nil {
			return fault.New(fault.Arg, "the %s buffer of this operation takes no list of counts", name)
		}
	} else if b.Count, err = totalOf(b, s.blocks, name); err != nil {
		return err
	}
	if b.Counts != nil && (b.Offsets != nil || b.Types != nil) {
		return checkPlaced(b, name)
	}
	b.Counts = nil
	_, err = datatype.NewBuffer(b.Base, b.Count, b.Type)
	return err
}

func checkPlaced(b *coll.Blocks, name string) error {
	if len(b.Offsets) != len(b.Counts) {
		return fault.New(fault.Arg, "there are %d %s offsets for %d peers", len(b.Offsets), name, len(b.Counts))
	}
	unit := 1
	if b.Types == nil {
		if _, err := datatype.NewBuffer(b.Base, 0, b.Type); err != nil {
			return err
		}
		unit = max(1, b.Type.Extent(), -b.Type.Extent())
	} else if len(b.Types) != len(b.Counts) {
		return fault.New(fault.Arg, "there are %d %s datatypes for %d peers", len(b.Types), name, len(b.Counts))
	}
	for i, offset := range b.Offsets {
		if b.Counts[i] == 0 {
			continue
		}
		if limit := math.MaxInt / unit; offset > limit || offset < -limit {
			return fault.New(fault.Count, "%s offset %d, of block %d, overflows", name, offset, i)
		}
		block := b.Block(i)
		if b.Base == nil && b.Types == nil {
			block.Base = nil // an offset does not make a null buffer valid
		}
		if _, err := datatype.NewBuffer(block.Base, block.Count, block.Type); err != nil {
			return fault.New(fault.ClassOf(err), "%s block %d: %w", name, i, err)
		}
	}
	return nil
}

// checkAgreement compares what this rank sends with what it expects of itself.
func (c *Comm) checkAgreement(call *coll.Call, s *shape) error {
	send, recv := &call.Send, &call.Recv
	switch call.Kind {
	case coll.Reduce, coll.Allreduce, coll.Scan, coll.Exscan, coll.ReduceScatter:
		if call.Op == nil && (s.send.used || s.recv.used) {
			return fault.New(fault.Op, "a reduction needs an operator")
		}
		if !s.send.used || !s.recv.used {
			return nil
		}
		if send.Type != recv.Type {
			return fault.New(fault.Type, "a reduction needs one datatype for both buffers, not %v and %v", send.Type, recv.Type)
		}
		if call.Kind != coll.ReduceScatter && send.Count != recv.Count {
			return fault.New(fault.Count, "the send buffer has %d elements and the receive buffer %d; a reduction needs equal lengths", send.Count, recv.Count)
		}
		return nil
	}
	call.Op = nil
	if !s.send.used || !s.recv.used || c.IsInter() || call.Neighbors != nil {
		return nil
	}
	out, in := s.send.sizeOf(send, c.Rank()), s.recv.sizeOf(recv, c.Rank())
	if out == in {
		return nil
	}
	sends, expects := c.signatureOf(recv.Type).Amounts(recv.Type, out, in)
	if out > in {
		return fault.New(fault.Truncate, "this rank sends itself %s but expects %s; each block must have the same length on both sides", sends, expects)
	}
	err := fault.New(fault.Count, "this rank sends itself %s but expects %s; %w", sends, expects, errOwnBlockShort)
	if call.Kind.TakesShortBlocks() {
		return fault.Breach(err)
	}
	return err
}

// sizeOf returns the bytes for or from a peer.
func (s *side) sizeOf(b *coll.Blocks, peer int) int {
	switch {
	case s.blocks == 0 || b.Counts == nil:
		return b.Size()
	case b.Types == nil:
		return b.Sub(0, b.Counts[peer]).Size()
	}
	return b.Block(peer).Size()
}
