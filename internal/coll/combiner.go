package coll

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/transport"
)

// A combiner reduces the pieces of a message as they arrive. Its pointers stay
// in bounds since a fusable buffer is its own wire form, and the engine gives
// no byte past the buffer's size.
type combiner struct {
	kernel     reduce.Kernel
	dst, own   unsafe.Pointer
	sizeShift  int // of an element
	theirsLeft bool
}

func (c *combiner) Combine(src []byte, offset int) {
	left, right := unsafe.Add(c.own, offset), unsafe.Pointer(unsafe.SliceData(src))
	if c.theirsLeft {
		left, right = right, left
	}
	c.kernel(unsafe.Add(c.dst, offset), left, right, len(src)>>c.sizeShift)
}

// fusable reports whether a combiner can apply op to t. A user's function does
// not qualify, since combiners run under the engine's lock.
func fusable(op *reduce.Op, t *datatype.Type) bool {
	return op.Predefined() && dense(t) && transport.Granule%t.Size() == 0
}

// dense reports whether the memory of any number of t's instances is their wire form, from Base on.
func dense(t *datatype.Type) bool {
	lower, _ := t.TrueBounds()
	return lower == 0 && t.Size() > 0 && t.Size() == t.Extent() && datatype.Buffer{Count: 2, Type: t}.IsWireForm()
}
