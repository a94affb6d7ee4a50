package mpi

import (
	"math"
	"slices"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A collective is the untyped form of a call's arguments, or what is wrong with them.
type collective struct {
	coll.Call
	err error
}

func broadcast[T any](buf []T, root int, layout []Datatype[T]) (k collective) {
	k.Kind, k.Root = coll.Bcast, root
	k.Recv.Buffer, k.err = buffer(buf, layout)
	return k
}

func reduction[T any](kind coll.Kind, send, recv []T, op Op[T], root int) (k collective) {
	k.reduce(kind, send, recv, op, root)
	return k
}

// reduce spares the commonest calls a copy of k, in time and on the stack.
func (k *collective) reduce[T any](kind coll.Kind, send, recv []T, op Op[T], root int) {
	k.Kind, k.Root, k.Op = kind, root, op.operator()
	k.Recv.Buffer, k.err = datatype.Slice(recv)
	if k.InPlace = len(send) > 0 && len(send) == len(recv) && &send[0] == &recv[0]; !k.InPlace {
		k.Send.Buffer = datatype.Buffer{Base: unsafe.Pointer(unsafe.SliceData(send)), Count: len(send), Type: k.Recv.Type}
	}
}

func rootedReduction[T any](c *Comm, send, recv []T, op Op[T], root int) collective {
	if root != Root && (root != c.Rank() || c.comm.IsInter()) {
		recv = nil
	} else if root == Root {
		send = nil
	}
	return reduction(coll.Reduce, send, recv, op, root)
}

// scatteredReduction takes no counts for the block form.
func scatteredReduction[T any](c *Comm, send, recv []T, counts []int, op Op[T], block bool) collective {
	k := reduction(coll.ReduceScatter, send, recv, op, 0)
	own, total := len(send)/c.Size(), len(send)/c.Size()*c.Size()
	if k.Recv.Count = own; !block {
		if k.err == nil {
			k.err = checkParts(Parts[T]{Data: send, Counts: counts}, c.Size(), len(send), "send")
		}
		if k.Recv.Counts = counts; k.err == nil {
			own, total = counts[c.Rank()], k.Recv.Total(c.Size())
		}
	}
	switch {
	case k.err != nil:
	case total != len(send):
		k.err = fault.New(fault.Count, "the send buffer has %d elements, but the blocks of the %d ranks add up to %d", len(send), c.Size(), total)
	case own != len(recv) && !k.InPlace:
		k.err = fault.New(fault.Count, "the receive buffer has %d elements, but this rank's block has %d", len(recv), own)
	}
	return k
}

// An operand is one side of a collective that moves blocks.
type operand[T any] struct {
	Parts[T]
	form  operandForm
	types []Datatype[T]
}

type operandForm uint8

const (
	equalBlocks operandForm = iota
	countedBlocks
	typedBlocks
)

func equal[T any](data []T) operand[T]         { return operand[T]{Parts: Parts[T]{Data: data}} }
func counted[T any](parts Parts[T]) operand[T] { return operand[T]{Parts: parts, form: countedBlocks} }

func typed[T any](data []T, types []Datatype[T]) operand[T] {
	return operand[T]{Parts: Parts[T]{Data: data}, form: typedBlocks, types: types}
}

func movement[T any](c *Comm, kind coll.Kind, send, recv operand[T], root int, layouts []Datatype[T]) (k collective) {
	k.Kind, k.Root = kind, root
	var sendLayout, recvLayout Datatype[T]
	if len(layouts) == 2 {
		sendLayout, recvLayout = layouts[0], layouts[1]
	} else if len(layouts) != 0 {
		k.err = fault.New(fault.Arg, "%d datatypes for two buffers: give none, or one for each; the zero Datatype is the plain slice", len(layouts))
		return k
	}
	sends, recvs, err := c.comm.Blocks(&k.Call)
	if err == nil {
		err = send.divide(&k.Send, sends, sendLayout, "send")
	}
	if err == nil {
		err = recv.divide(&k.Recv, recvs, recvLayout, "receive")
	}
	if k.err = err; err == nil && sends > 0 && recvs > 0 && k.Neighbors == nil && !c.comm.IsInter() {
		k.InPlace = inPlace(&k.Call, c.Rank())
	}
	return k
}

// transposePlainly is movement for an alltoall between two like slices, at a fraction of
// the cost. It reports false for anything else.
func (k *collective) transposePlainly[T any](c *Comm, send, recv []T) bool {
	t, err := datatype.Of[T]()
	if err != nil || len(send) == 0 || len(send) != len(recv) || c.comm.IsInter() || len(send)%c.Size() != 0 {
		return false
	}
	k.Kind, k.InPlace = coll.Alltoall, &send[0] == &recv[0]
	k.Send.Base, k.Send.Count, k.Send.Type = unsafe.Pointer(&send[0]), len(send)/c.Size(), t
	k.Recv.Base, k.Recv.Count, k.Recv.Type = unsafe.Pointer(&recv[0]), k.Send.Count, t
	return true
}

// inPlace reports whether one buffer is exactly the other, or this rank's block of it.
func inPlace(call *coll.Call, me int) bool {
	send, recv := &call.Send, &call.Recv
	switch call.Kind {
	case coll.Alltoall, coll.Alltoallv:
		return send.Buffer == recv.Buffer && slices.Equal(send.Counts, recv.Counts) &&
			slices.Equal(send.Offsets, recv.Offsets) && slices.Equal(send.Types, recv.Types)
	case coll.Scatter, coll.Scatterv:
		send, recv = recv, send
	}
	if recv.Counts != nil && recv.Offsets == nil {
		return send.Count > 0 && send.Buffer == recv.Sub(recv.Total(me), recv.Counts[me])
	}
	return send.Count > 0 && send.Buffer == recv.Block(me)
}

// divide describes the operand as n blocks, all of which lie within its slice.
func (o *operand[T]) divide(b *coll.Blocks, n int, layout Datatype[T], name string) (err error) {
	if n == 0 {
		return nil
	}
	if b.Buffer, err = datatype.Slice(o.Data); err != nil {
		return err
	}
	room := len(o.Data) // in instances of b.Type
	if layout != (Datatype[T]{}) {
		if b.Type = layout.t; layout.err != nil {
			return layout.err
		}
		room = instancesWithin(layout.t, len(o.Data)*sizeOf[T]())
	}
	switch {
	case o.form == typedBlocks:
		return o.divideByTypes(b, n, name)
	case o.form == countedBlocks:
		b.Count, b.Counts, b.Offsets = 0, o.Counts, o.Offsets
		return checkParts(o.Parts, n, room, name)
	case layout.t != nil:
		if b.Count = 1; room < n {
			return fault.New(fault.Buffer, "the %s buffer, of %d elements, holds %d instances of its datatype but needs %d", name, len(o.Data), room, n)
		}
	case room%n != 0:
		return fault.New(fault.Count, "the %s buffer's %d elements do not make %d equal blocks; for unequal ones use the v form", name, room, n)
	default:
		b.Count = room / n
	}
	return nil
}

// instancesWithin returns how many instances of t, from the start of a slice, lie within its bytes.
func instancesWithin(t *datatype.Type, bytes int) int {
	low, length := t.TrueBounds()
	switch extent := t.Extent(); {
	case t.Size() == 0:
	case low < 0 || length > bytes-low:
		return 0
	case extent > 0:
		return (bytes-low-length)/extent + 1
	case extent < 0:
		return low/-extent + 1
	}
	return math.MaxInt
}

func (o *operand[T]) divideByTypes(b *coll.Blocks, n int, name string) error {
	if len(o.types) != n {
		return fault.New(fault.Arg, "there are %d %s datatypes for %d peers", len(o.types), name, n)
	}
	b.Counts, b.Offsets, b.Types = make([]int, n), make([]int, n), make([]*datatype.Type, n)
	for i, layout := range o.types {
		block, err := layout.over(o.Data)
		if err != nil {
			return fault.New(fault.ClassOf(err), "%s block %d: %w", name, i, err)
		}
		b.Counts[i], b.Types[i] = block.Count, block.Type
	}
	return nil
}

func checkParts[T any](p Parts[T], n, room int, name string) error {
	if len(p.Counts) != n {
		return fault.New(fault.Count, "there are %d %s counts for %d peers", len(p.Counts), name, n)
	}
	if p.Offsets != nil && len(p.Offsets) != n {
		return fault.New(fault.Arg, "there are %d %s offsets for %d peers", len(p.Offsets), name, n)
	}
	offset := 0
	for i, count := range p.Counts {
		if p.Offsets != nil {
			offset = p.Offsets[i]
		}
		if count < 0 {
			return fault.New(fault.Count, "%s block %d has the negative count %d", name, i, count)
		}
		if count > 0 && (offset < 0 || count > room-offset) {
			return fault.New(fault.Buffer, "%s block %d, of count %d at offset %d, lies outside a buffer that holds %d", name, i, count, offset, room)
		}
		offset += count
	}
	return nil
}
