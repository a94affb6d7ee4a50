package mpi

import (
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Op is the operator of a reduction on elements of type T. Name a predefined one
// without calling it, and the compiler works out T and checks that it suits:
//
//	err := world.Allreduce(mine, total, mpi.Sum)
//
// NewOp makes an Op of any function.
type Op[T any] func() Reduction[T]

// Reduction is what an Op returns to the call that it is given to.
type Reduction[T any] struct{ op *reduce.Op }

// operator returns nil for a nil Op, which reduce then refuses.
func (op Op[T]) operator() *reduce.Op {
	if op == nil {
		return nil
	}
	return op().op
}

// Commutative reports whether op's operands may be swapped.
func (op Op[T]) Commutative() bool { return op.operator().Commutative() }

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Real is any type of ordered numbers.
type Real interface {
	Integer | ~float32 | ~float64 | Float16 | BFloat16
}

// Number is any real or complex type.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Sum adds. Integers wrap around. A floating-point sum has the same bits on every
// rank; for one that does not depend on the number of ranks either, see ExactSum.
func Sum[T Number | Array | ExactSum]() Reduction[T] {
	if _, exact := any((*T)(nil)).(*ExactSum); exact {
		return Reduction[T]{sumExactly()}
	}
	return Reduction[T]{reduce.Sum}
}

// Prod multiplies.
func Prod[T Number | Array]() Reduction[T] { return Reduction[T]{reduce.Prod} }

// Min keeps the least value, as Go's min does: a NaN wins, and -0 is below +0.
func Min[T Real | Array]() Reduction[T] { return Reduction[T]{reduce.Min} }

// Max keeps the greatest value, as Go's max does: a NaN wins, and +0 is above -0.
func Max[T Real | Array]() Reduction[T] { return Reduction[T]{reduce.Max} }

// Land is logical and.
func Land[T ~bool]() Reduction[T] { return Reduction[T]{reduce.Land} }

// Lor is logical or.
func Lor[T ~bool]() Reduction[T] { return Reduction[T]{reduce.Lor} }

// Lxor is logical exclusive or.
func Lxor[T ~bool]() Reduction[T] { return Reduction[T]{reduce.Lxor} }

// Band is bitwise and.
func Band[T Integer]() Reduction[T] { return Reduction[T]{reduce.Band} }

// Bor is bitwise or.
func Bor[T Integer]() Reduction[T] { return Reduction[T]{reduce.Bor} }

// Bxor is bitwise exclusive or.
func Bxor[T Integer]() Reduction[T] { return Reduction[T]{reduce.Bxor} }

// NewOp makes an operator of an associative function, which need not be
// commutative: left always comes from lower ranks than right. The function may
// run on any goroutine, on several at once, and must neither block nor call this
// package. An Op needs no freeing.
func NewOp[T any](combine func(left, right T) T) Op[T] { return newOp(combine, false) }

// NewCommutativeOp is NewOp for a function whose operands may be swapped, which
// allows faster algorithms.
func NewCommutativeOp[T any](combine func(a, b T) T) Op[T] { return newOp(combine, true) }

func newOp[T any](combine func(left, right T) T, commutative bool) Op[T] {
	if combine == nil {
		return nil
	}
	reduction := Reduction[T]{reduce.New(combine, commutative)}
	return func() Reduction[T] { return reduction }
}

// ReduceLocal sets inout[i] = in[i] op inout[i], without communicating.
// A layout applies to both slices.
func ReduceLocal[T any](in, inout []T, op Op[T], layout ...Datatype[T]) error {
	left, err := buffer(in, layout)
	if err != nil {
		return err
	}
	right, err := buffer(inout, layout)
	if err != nil {
		return err
	}
	return op.operator().Local(left, right)
}
