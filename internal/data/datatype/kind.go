package datatype

import (
	"math/bits"
	"runtime"
	"unsafe"
)

// Kind is the representation and meaning of a basic element.
type Kind uint8

// The kinds.
const (
	none Kind = iota
	Raw       // MPI_BYTE and MPI_PACKED
	Char      // text, one byte wide
	WideChar
	Bool // also Fortran's LOGICAL*1
	Logical16
	Logical32
	Logical64
	Logical128
	Int8
	Int16
	Int32
	Int64
	Int128
	Int // Go's: as wide as a pointer in memory, 64 bits on the wire
	Uint8
	Uint16
	Uint32
	Uint64
	Uint // as Int
	Float16
	BFloat16
	Float32
	Float64
	Float128   // IEEE binary128
	LongDouble // the C compiler's: see LongDoubleDigits
	Complex32
	Complex64
	Complex128
	Complex256
	LongDoubleComplex
	Kinds // one more than the largest kind
)

const (
	wordSize  = bits.UintSize / 8
	align64   = int(unsafe.Alignof(uint64(0)))
	bigEndian = runtime.GOARCH == "s390x" || runtime.GOARCH == "ppc64" ||
		runtime.GOARCH == "mips" || runtime.GOARCH == "mips64"
)

// LongDoubleDigits is the precision in bits of C's long double on this host:
// 64 for the x87 format, 113 for binary128, and 53 where it is a double.
var LongDoubleDigits, longDoubleSize, longDoubleAlign = longDoubleFormat()

func longDoubleFormat() (digits, size, align int) {
	switch {
	case runtime.GOARCH == "amd64":
		return 64, 16, 16
	case runtime.GOARCH == "386":
		return 64, 12, 4
	case wordSize == 4 || runtime.GOOS == "darwin" || runtime.GOOS == "windows":
		return 53, 8, 8
	case runtime.GOARCH == "s390x":
		return 113, 16, 8
	}
	return 113, 16, 16
}

// representation says how a kind lies in memory: as one scalar, or two if complex.
type representation struct {
	name           string
	class          scalarClass
	scalars        int
	memory, onWire int // bytes of one scalar
	align          int
}

var representations = [Kinds]representation{
	Raw:               {"byte", unsigned, 1, 1, 1, 1},
	Char:              {"char", unsigned, 1, 1, 1, 1},
	WideChar:          {"wchar_t", unsigned, 1, 4, 4, 4},
	Bool:              {"bool", unsigned, 1, 1, 1, 1},
	Logical16:         {"logical16", signed, 1, 2, 2, 2},
	Logical32:         {"logical32", signed, 1, 4, 4, 4},
	Logical64:         {"logical64", signed, 1, 8, 8, align64},
	Logical128:        {"logical128", signed, 1, 16, 16, 16},
	Int8:              {"int8", signed, 1, 1, 1, 1},
	Int16:             {"int16", signed, 1, 2, 2, 2},
	Int32:             {"int32", signed, 1, 4, 4, 4},
	Int64:             {"int64", signed, 1, 8, 8, align64},
	Int128:            {"int128", signed, 1, 16, 16, 16},
	Int:               {"int", signed, 1, wordSize, 8, wordSize},
	Uint8:             {"uint8", unsigned, 1, 1, 1, 1},
	Uint16:            {"uint16", unsigned, 1, 2, 2, 2},
	Uint32:            {"uint32", unsigned, 1, 4, 4, 4},
	Uint64:            {"uint64", unsigned, 1, 8, 8, align64},
	Uint:              {"uint", unsigned, 1, wordSize, 8, wordSize},
	Float16:           {"float16", unsigned, 1, 2, 2, 2},
	BFloat16:          {"bfloat16", unsigned, 1, 2, 2, 2},
	Float32:           {"float32", unsigned, 1, 4, 4, 4},
	Float64:           {"float64", unsigned, 1, 8, 8, align64},
	Float128:          {"float128", unsigned, 1, 16, 16, 16},
	LongDouble:        longDouble("long double", 1),
	Complex32:         {"complex32", unsigned, 2, 2, 2, 2},
	Complex64:         {"complex64", unsigned, 2, 4, 4, 4},
	Complex128:        {"complex128", unsigned, 2, 8, 8, align64},
	Complex256:        {"complex256", unsigned, 2, 16, 16, 16},
	LongDoubleComplex: longDouble("long double complex", 2),
}

func longDouble(name string, scalars int) representation {
	if LongDoubleDigits == 64 {
		return representation{name, extended, scalars, longDoubleSize, 16, longDoubleAlign}
	}
	return representation{name, unsigned, scalars, longDoubleSize, longDoubleSize, longDoubleAlign}
}

func (k Kind) String() string { return representations[k].name }

// Type returns the basic type of kind k, which Of gives for Go's numbers.
func (k Kind) Type() *Type { return ofKind[k] }

var ofKind = func() (types [Kinds]*Type) {
	for k := Raw; k < Kinds; k++ {
		types[k] = newBasic(k.String(), k)
	}
	types[Raw].name = "MPI_BYTE"
	return types
}()

// Byte is uninterpreted bytes: MPI_BYTE.
var Byte = ofKind[Raw]

func newBasic(name string, kind Kind) *Type {
	r := representations[kind]
	t := &Type{
		name: name, kind: kind, align: r.align, elements: 1,
		size: r.scalars * r.onWire, external: r.scalars * r.onWire,
		extent: r.scalars * r.memory, data: interval{0, r.scalars * r.memory},
		recipe: recipe{combiner: CombinerNamed},
	}
	t.element = t
	t.compileWire()
	return t.Commit()
}
