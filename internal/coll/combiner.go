package coll

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/reduce"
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

// fusable reports whether a combiner can apply op to b. A user's function does
// not qualify, since combiners run under the engine's lock.
func fusable(op *reduce.Op, b datatype.Buffer) bool {
	size := b.Type.Size()
	_, plain := b.Bytes()
	lower, _ := b.Type.TrueBounds()
	return plain && lower == 0 && op.Predefined() && size > 0 && size == b.Type.Extent() && transport.Granule%size == 0
}
