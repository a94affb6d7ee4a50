package mpi

import (
	"cmp"
	"reflect"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Array is a short array of numbers, such as [3]float64, which Sum, Prod, Min and Max
// combine element by element. A constraint cannot allow every length: for other
// arrays, see [Elementwise].
type Array interface {
	arrayOf[float64] | arrayOf[float32] | arrayOf[int] | arrayOf[int64] | arrayOf[int32]
}

type arrayOf[E any] interface {
	~[2]E | ~[3]E | ~[4]E | ~[5]E | ~[6]E | ~[7]E | ~[8]E | ~[9]E
}

// Elementwise returns the operator that applies op to each element of an A, which
// is an array or struct that consists of Es, at any depth:
//
//	histogram, err := world.AllreduceOne(mine, mpi.Elementwise[[256]int](mpi.Sum[int]))
//
// With any other A, reductions give ErrOp.
func Elementwise[A, E any](op Op[E]) Op[A] {
	whole, errWhole := datatype.Of[A]()
	element, errElement := datatype.Of[E]()
	var reduction Reduction[A]
	if err := cmp.Or(errWhole, errElement); err != nil {
		reduction.op = reduce.Refusing(err)
	} else if a, e := reflect.TypeFor[A](), reflect.TypeFor[E](); !consistsOf(a, e) {
		reduction.op = reduce.Refusing(fault.New(fault.Op, "the operator is for %v, and a %v does not consist of those alone", e, a))
	} else {
		reduction.op = op.operator().Elementwise(whole, element, sizeOf[A]()/max(1, sizeOf[E]()))
	}
	return func() Reduction[A] { return reduction }
}

func consistsOf(whole, element reflect.Type) bool {
	switch {
	case whole == element:
		return true
	case whole.Kind() == reflect.Array:
		return consistsOf(whole.Elem(), element)
	case whole.Kind() != reflect.Struct:
		return false
	}
	filled := uintptr(0)
	for field := range whole.Fields() {
		if filled += field.Type.Size(); !consistsOf(field.Type, element) {
			return false
		}
	}
	return filled == whole.Size()
}
