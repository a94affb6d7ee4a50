package reduce

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Elementwise returns op for the type whole, whose memory is that of n elements in a row.
func (op *Op) Elementwise(whole, element *datatype.Type, n int) *Op {
	kernel, err := op.Kernel(element)
	if err != nil {
		return Refusing(err)
	}
	each := onElements("", op.commutative, whole, func(dst, left, right unsafe.Pointer, count int) { kernel(dst, left, right, count*n) })
	each.inner = op.Innermost()
	return each
}

// Innermost returns the operator that Elementwise has made op from, or else op. Ranks must agree on that one.
func (op *Op) Innermost() *Op {
	if op != nil && op.inner != nil {
		return op.inner
	}
	return op
}

// Refusing returns an operator that fails every reduction with err.
func Refusing(err error) *Op {
	return &Op{bind: func(*datatype.Type) (Kernel, error) { return nil, err }}
}
