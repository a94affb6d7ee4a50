package reduce

import (
	"runtime"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
	"github.com/navette-mpi/navette/internal/data/reduce/vector"
)

// The predefined operators. Replace and NoOp have only a WindowKernel.
var (
	Sum     = onKinds("MPI_SUM", sum, "numbers")
	Prod    = onKinds("MPI_PROD", prod, "numbers")
	Min     = onKinds("MPI_MIN", minimum, "integers and real numbers")
	Max     = onKinds("MPI_MAX", maximum, "integers and real numbers")
	Band    = onKinds("MPI_BAND", band, "integers and bytes")
	Bor     = onKinds("MPI_BOR", bor, "integers and bytes")
	Bxor    = onKinds("MPI_BXOR", bxor, "integers and bytes")
	Land    = onKinds("MPI_LAND", land, "integers and booleans")
	Lor     = onKinds("MPI_LOR", lor, "integers and booleans")
	Lxor    = onKinds("MPI_LXOR", lxor, "integers and booleans")
	MinLoc  = onPairs("MPI_MINLOC", minimum)
	MaxLoc  = onPairs("MPI_MAXLOC", maximum)
	Replace = choosing("MPI_REPLACE", func(_, right unsafe.Pointer) unsafe.Pointer { return right })
	NoOp    = choosing("MPI_NO_OP", func(left, _ unsafe.Pointer) unsafe.Pointer { return left })
)

type operation int

const (
	sum     = operation(vector.Sum)
	prod    = operation(vector.Prod)
	minimum = operation(vector.Min)
	maximum = operation(vector.Max)
	band    = operation(vector.And)
	bor     = operation(vector.Or)
	bxor    = operation(vector.Xor)
	land    = operation(vector.Operations)
	lor     = land + 1
	lxor    = land + 2
)

// kernels has the operations on one kind, and nil for those that are undefined.
type kernels [lxor + 1]Kernel

var fastest = func() *[datatype.Kinds]kernels {
	if sets := vector.Available(); len(sets) > 0 {
		return newTable(sets[0])
	}
	return newTable(&vector.Set{})
}()

// newTable returns the kernels of every kind: those of set, or else Go loops.
func newTable(set *vector.Set) *[datatype.Kinds]kernels {
	table := &[datatype.Kinds]kernels{
		datatype.Int8: integerLoops[int8](), datatype.Uint8: integerLoops[uint8](),
		datatype.Int16: integerLoops[int16](), datatype.Uint16: integerLoops[uint16](),
		datatype.Int32: integerLoops[int32](), datatype.Uint32: integerLoops[uint32](),
		datatype.Int64: integerLoops[int64](), datatype.Uint64: integerLoops[uint64](),
		datatype.Float32: realLoops[float32](), datatype.Float64: realLoops[float64](),
		datatype.Int128:   int128Loops(),
		datatype.Float16:  halfLoops(softnum.NewHalf),
		datatype.BFloat16: halfLoops(softnum.NewBrain),
		datatype.Float128: wideLoops(softnum.Quad, 16),
	}
	for kind, element := range vectorElements {
		for o := range vector.Operations {
			if f := set.Funcs[o][element]; f != nil {
				tail := table[kind][o]
				if kind == datatype.Float16 || kind == datatype.BFloat16 {
					tail = padded(f, set.Width, kind.Type().Extent())
				}
				table[kind][o] = vectorised(f, set.Width, kind.Type().Extent(), tail)
			}
		}
	}
	if datatype.LongDoubleDigits == int(softnum.Extended) {
		table[datatype.LongDouble] = withX87(wideLoops(softnum.Extended, datatype.LongDouble.Type().Extent()))
		table[datatype.LongDoubleComplex] = complexLoops(table[datatype.LongDouble],
			wideComplexProduct(softnum.Extended, datatype.LongDouble.Type().Extent()))
	}
	table[datatype.Complex32] = complexLoops(table[datatype.Float16], elementwise(complex32Product))
	table[datatype.Complex64] = complexLoops(table[datatype.Float32], complexProductLoop[float32])
	table[datatype.Complex128] = complexLoops(table[datatype.Float64], complexProductLoop[float64])
	table[datatype.Complex256] = complexLoops(table[datatype.Float128], wideComplexProduct(softnum.Quad, 16))
	for kind, like := range logicalKinds {
		copy(table[kind][land:], table[like][land:])
	}
	copy(table[datatype.Raw][band:land], table[datatype.Uint8][band:land])
	for kind := range datatype.Kinds {
		table[kind] = table[onThisHost(kind)]
	}
	return table
}

var vectorElements = map[datatype.Kind]vector.Element{
	datatype.Int8: vector.Int8, datatype.Int16: vector.Int16, datatype.Int32: vector.Int32, datatype.Int64: vector.Int64,
	datatype.Uint8: vector.Uint8, datatype.Uint16: vector.Uint16, datatype.Uint32: vector.Uint32, datatype.Uint64: vector.Uint64,
	datatype.Float16: vector.Float16, datatype.BFloat16: vector.BFloat16,
	datatype.Float32: vector.Float32, datatype.Float64: vector.Float64,
}

var logicalKinds = map[datatype.Kind]datatype.Kind{
	datatype.Bool: datatype.Uint8, datatype.Logical16: datatype.Int16, datatype.Logical32: datatype.Int32,
	datatype.Logical64: datatype.Int64, datatype.Logical128: datatype.Int128,
}

// onThisHost returns the kind of fixed format that kind is here, or kind itself.
// The standard leaves char out of reductions, but programs count on it.
func onThisHost(kind datatype.Kind) datatype.Kind {
	const narrow = unsafe.Sizeof(0) == 4
	const signedChar = runtime.GOARCH == "amd64" || runtime.GOARCH == "386" || runtime.GOARCH == "loong64" ||
		runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	either := func(first bool, a, b datatype.Kind) datatype.Kind {
		if first {
			return a
		}
		return b
	}
	switch digits := datatype.LongDoubleDigits; {
	case kind == datatype.Int:
		return either(narrow, datatype.Int32, datatype.Int64)
	case kind == datatype.Uint:
		return either(narrow, datatype.Uint32, datatype.Uint64)
	case kind == datatype.Char:
		return either(signedChar, datatype.Int8, datatype.Uint8)
	case kind == datatype.LongDouble && digits != int(softnum.Extended):
		return either(digits == int(softnum.Quad), datatype.Float128, datatype.Float64)
	case kind == datatype.LongDoubleComplex && digits != int(softnum.Extended):
		return either(digits == int(softnum.Quad), datatype.Complex256, datatype.Complex128)
	}
	return kind
}

func onKinds(name string, o operation, domain string) *Op {
	return &Op{name: name, commutative: true, bind: func(t *datatype.Type) (Kernel, error) {
		kind, _ := t.Basic()
		kernel, element := fastest[kind][o], t.Element()
		switch {
		case t.Size() == 0:
			return nothing, nil
		case kernel == nil || element != nil && isPair(element):
			return nil, fault.New(fault.Op, "%s is not defined on %v: it takes %s, all of one type", name, t, domain)
		case element == t:
			return kernel, nil
		}
		return overElements(t, kind.Type(), kernel), nil
	}}
}

func choosing(name string, choose func(left, right unsafe.Pointer) unsafe.Pointer) *Op {
	return &Op{name: name, windowOnly: true, bind: func(t *datatype.Type) (Kernel, error) {
		return func(dst, left, right unsafe.Pointer, count int) { assign(dst, choose(left, right), count, t) }, nil
	}}
}

func nothing(_, _, _ unsafe.Pointer, _ int) {}
