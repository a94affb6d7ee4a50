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

// granule is memory to ask Bytes about; it is never read.
var granule [transport.Granule]byte

// fusable reports whether a combiner can apply op to t. A user's function does
// not qualify, since combiners run under the engine's lock.
func fusable(op *reduce.Op, t *datatype.Type) bool {
	size := t.Size()
	if lower, _ := t.TrueBounds(); !op.Predefined() || lower != 0 || size == 0 || size != t.Extent() || transport.Granule%size != 0 {
		return false
	}
	_, plain := datatype.Buffer{Base: unsafe.Pointer(&granule), Count: transport.Granule / size, Type: t}.Bytes()
	return plain
}
