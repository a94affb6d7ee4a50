// Package reduce holds the operators of reductions: the predefined ones, and
// those made from a Go function or a C callback.
package reduce

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Kernel sets dst[i] = left[i] op right[i] for count instances of the type that
// it was made for. dst may be left or right, and none need be aligned. A Kernel
// keeps no state, so goroutines may share it.
type Kernel func(dst, left, right unsafe.Pointer, count int)

// Op is an associative operator. It never changes.
type Op struct {
	name        string // the standard's; empty for a user's operator
	commutative bool
	windowOnly  bool
	bind        func(*datatype.Type) (Kernel, error)
	mayRunHere  func() bool // nil if any thread will do
	inner       *Op         // see Innermost
}

// Commutative reports whether the operands may be swapped.
func (op *Op) Commutative() bool { return op != nil && op.commutative }

// Predefined reports whether op is one of the standard's.
func (op *Op) Predefined() bool { return op != nil && op.name != "" }

// MayRunHere reports whether the calling thread may run op's kernels.
func (op *Op) MayRunHere() bool { return op == nil || op.mayRunHere == nil || op.mayRunHere() }

// String names op for messages.
func (op *Op) String() string {
	if !op.Predefined() {
		return "a user's operator"
	}
	return op.name
}

var errNoOperator = fault.New(fault.Op, "the operator is nil: give a predefined one, such as Sum, or make one from a function")

// Kernel returns op's kernel for a reduction of t. It allocates nothing if both
// are predefined. A nil op is an error.
func (op *Op) Kernel(t *datatype.Type) (Kernel, error) {
	switch {
	case op == nil:
		return nil, errNoOperator
	case op.windowOnly:
		return nil, fault.New(fault.Op, "%v is for accumulating into a window, not for reductions", op)
	}
	return op.bind(t)
}

// WindowKernel returns op's kernel for accumulating into a window, where left
// is the target's data and right the origin's.
func (op *Op) WindowKernel(t *datatype.Type) (Kernel, error) {
	switch {
	case op == nil:
		return nil, errNoOperator
	case !op.Predefined():
		return nil, fault.New(fault.Op, "only predefined operators can accumulate into a window")
	}
	return op.bind(t)
}

// Local sets inout = in op inout, as MPI_Reduce_local does. Both have inout's type.
func (op *Op) Local(in, inout datatype.Buffer) error {
	kernel, err := op.Kernel(inout.Type)
	switch {
	case err != nil:
		return err
	case in.Count != inout.Count:
		return fault.New(fault.Count, "the operands have %d and %d elements: they must have as many", in.Count, inout.Count)
	case inout.Size() == 0:
		return nil
	case datatype.Overlap(in, inout):
		return fault.New(fault.Buffer, "the two buffers share memory")
	}
	if err := inout.CheckWritable(); err != nil {
		return err
	}
	kernel(inout.Base, in.Base, inout.Base, inout.Count)
	return nil
}
