package datatype

import (
	"fmt"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Class is a family of Fortran types, numbered as in the ABI.
type Class int

// The classes.
const (
	ClassLogical Class = 191 + iota
	ClassInteger
	ClassReal
	ClassComplex
)

// Undefined is MPI_UNDEFINED, for a precision or range that does not matter.
const Undefined = -32766

var classNames = map[Class]string{
	ClassLogical: "LOGICAL", ClassInteger: "INTEGER", ClassReal: "REAL", ClassComplex: "COMPLEX",
}

// MatchSize returns the named type of a class that has size bytes.
func MatchSize(class Class, size int) (*Type, error) {
	name, ok := classNames[class]
	if !ok {
		return nil, fault.New(fault.Arg, "%d is not a type class", class)
	}
	if t := Named(fmt.Sprintf("MPI_%s%d", name, size)); t != nil {
		return t, nil
	}
	return nil, fault.New(fault.Arg, "no %s type has %d bytes", name, size)
}

// F90Integer returns the type of selected_int_kind(digits).
func F90Integer(digits int) (*Type, error) {
	for i, most := range []int{2, 4, 9, 18, 38} {
		if digits <= most && digits != Undefined {
			return f90(CombinerF90Integer, Int8+Kind(i), digits), nil
		}
	}
	return nil, fault.New(fault.Arg, "no integer type has a range of %d digits", digits)
}

// F90Real returns the type of selected_real_kind(precision, exponent).
func F90Real(precision, exponent int) (*Type, error) {
	return f90Float(CombinerF90Real, [...]Kind{Float32, Float64, LongDouble, Float128}, precision, exponent)
}

// F90Complex returns the complex type whose parts are F90Real's.
func F90Complex(precision, exponent int) (*Type, error) {
	return f90Float(CombinerF90Complex, [...]Kind{Complex64, Complex128, LongDoubleComplex, Complex256}, precision, exponent)
}

func f90Float(combiner Combiner, kinds [4]Kind, precision, exponent int) (*Type, error) {
	if precision == Undefined && exponent == Undefined {
		return nil, fault.New(fault.Arg, "precision and range are both undefined: give at least one")
	}
	for i, most := range [...][2]int{{6, 37}, {15, 307}, {18, 4931}, {33, 4931}} {
		exists := most[0] != 18 || LongDoubleDigits > 53
		if exists && precision <= most[0] && exponent <= most[1] {
			return f90(combiner, kinds[i], precision, exponent), nil
		}
	}
	return nil, fault.New(fault.Arg, "no floating-point type has precision %d and range %d", precision, exponent)
}

var f90Types sync.Map // the same arguments must give the same type

func f90(combiner Combiner, kind Kind, arguments ...int) *Type {
	key := [3]int{int(combiner)}
	copy(key[1:], arguments)
	fresh := newBasic("", kind)
	fresh.recipe = recipe{combiner: combiner, arguments: []argument{integers(arguments...)}}
	t, _ := f90Types.LoadOrStore(key, fresh)
	return t.(*Type)
}
