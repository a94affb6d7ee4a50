package reduce

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// New returns an operator for buffers of T, and for types made of whole Ts.
// If T cannot be sent, its Kernel says why.
func New[T any](combine func(left, right T) T, commutative bool) *Op {
	element, err := datatype.Of[T]()
	if err != nil {
		return &Op{commutative: commutative, bind: func(*datatype.Type) (Kernel, error) { return nil, err }}
	}
	return onElements("", commutative, element, elementwise(combine))
}

// SumExactly returns the operator that merges accumulators. They have type t,
// which is laid out as a softnum.ExactSum.
func SumExactly(t *datatype.Type) *Op {
	return onElements(Sum.name, true, t, func(dst, left, right unsafe.Pointer, count int) {
		d, l, r := operands[softnum.ExactSum](dst, left, right, count)
		for i := range d {
			d[i].Merge(&l[i], &r[i])
		}
	})
}

func onElements(name string, commutative bool, element *datatype.Type, kernel Kernel) *Op {
	return &Op{name: name, commutative: commutative, bind: func(t *datatype.Type) (Kernel, error) {
		switch {
		case t == element:
			return kernel, nil
		case t.Size() == 0:
			return nothing, nil
		case !t.BuiltFrom(element):
			return nil, fault.New(fault.Op, "the operator takes whole elements, but the datatype picks parts of them: leave out Fields")
		}
		return overElements(t, element, kernel), nil
	}}
}

// InPlaceFunc is a C callback: it sets inout[i] = in[i] op inout[i] for count
// instances of t. count fits a C int.
type InPlaceFunc func(in, inout unsafe.Pointer, count int, t *datatype.Type)

// NewInPlace returns an operator for any type. The callback is given the very
// *datatype.Type that Kernel was.
func NewInPlace(callback InPlaceFunc, commutative bool) *Op {
	return &Op{commutative: commutative, bind: func(t *datatype.Type) (Kernel, error) { return inPlaceKernel(callback, t), nil }}
}

// ConfinedTo returns op for those threads only on which mayRunHere reports true.
func (op *Op) ConfinedTo(mayRunHere func() bool) *Op {
	confined := *op
	confined.mayRunHere = mayRunHere
	return &confined
}

// pieceBytes keeps a copied operand in the cache until the callback reads it.
const pieceBytes = 64 << 10

func inPlaceKernel(callback InPlaceFunc, t *datatype.Type) Kernel {
	perPiece := max(1, pieceBytes/max(1, t.Size(), t.Extent(), -t.Extent()))
	return func(dst, left, right unsafe.Pointer, count int) {
		// Swapping the operands would save this copy, but a function that is only
		// nearly commutative would then give ranks different results.
		staged := dst == left && dst != right
		var stage datatype.Buffer
		if staged {
			stage = datatype.Scratch(t, min(count, perPiece))
			defer stage.FreeScratch()
		}
		for first := 0; first < count; first += perPiece {
			n, at := min(perPiece, count-first), first*t.Extent()
			inout := unsafe.Add(dst, at)
			if staged {
				inout = stage.Base
			}
			assign(inout, unsafe.Add(right, at), n, t)
			callback(unsafe.Add(left, at), inout, n, t)
			assign(unsafe.Add(dst, at), inout, n, t)
		}
	}
}
