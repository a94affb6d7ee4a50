package reduce

import (
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// MinLoc and MaxLoc keep the pair with the better value or, where neither is
// better, the lower index. A NaN is better than any number, as in Min and Max.

func isPair(t *datatype.Type) bool {
	_, _, _, ok := t.Pair()
	return ok
}

func onPairs(name string, o operation) *Op {
	var known sync.Map // pair type, which lives for ever, to Kernel
	return &Op{name: name, commutative: true, bind: func(t *datatype.Type) (Kernel, error) {
		pair := t.Element()
		if pair == nil || !isPair(pair) {
			return nil, fault.New(fault.Op, "%s is not defined on %v: it takes pairs of value and index, such as MPI_DOUBLE_INT", name, t)
		}
		kernel, ok := known.Load(pair)
		if !ok {
			kernel, _ = known.LoadOrStore(pair, pairKernel(pair, o))
		}
		if pair == t {
			return kernel.(Kernel), nil
		}
		return overElements(t, pair, kernel.(Kernel)), nil
	}}
}

// Locating returns op, which is MinLoc or MaxLoc, for a Go struct of type t that
// holds a value of the given kind and then an int.
func Locating(op *Op, t *datatype.Type, value datatype.Kind) *Op {
	kernel, err := op.Kernel(datatype.ValueIndex(value.Type(), datatype.Int.Type()))
	if err != nil {
		panic(err)
	}
	return onElements(op.name, true, t, kernel)
}

func pairKernel(pair *datatype.Type, o operation) Kernel {
	value, index, _, _ := pair.Pair()
	var typed map[datatype.Kind]func(operation) Kernel
	switch onThisHost(index) {
	case datatype.Int32:
		typed = typedPairLoops[int32]()
	case datatype.Int64:
		typed = typedPairLoops[int64]()
	}
	if loop := typed[onThisHost(value)]; loop != nil {
		return loop(o)
	}
	return anyPairLoop(pair, o)
}

func typedPairLoops[I int32 | int64]() map[datatype.Kind]func(operation) Kernel {
	return map[datatype.Kind]func(operation) Kernel{
		datatype.Int32: typedPairLoop[int32, I], datatype.Int64: typedPairLoop[int64, I],
		datatype.Float32: typedPairLoop[float32, I], datatype.Float64: typedPairLoop[float64, I],
	}
}

// typedPairLoop goes field by field, since the last pair's padding may not exist.
func typedPairLoop[V, I ordered](o operation) Kernel {
	var layout struct {
		value V
		index I
	}
	return func(dst, left, right unsafe.Pointer, count int) {
		for i := range count {
			at := uintptr(i) * unsafe.Sizeof(layout)
			indexAt := at + unsafe.Offsetof(layout.index)
			value, index := *(*V)(unsafe.Add(left, at)), *(*I)(unsafe.Add(left, indexAt))
			rival, rivalIndex := *(*V)(unsafe.Add(right, at)), *(*I)(unsafe.Add(right, indexAt))
			if better(o, rival, value) || !better(o, value, rival) && rivalIndex < index {
				value, index = rival, rivalIndex
			}
			*(*V)(unsafe.Add(dst, at)), *(*I)(unsafe.Add(dst, indexAt)) = value, index
		}
	}
}

func better[V ordered](o operation, a, b V) bool {
	if a != a {
		return b == b //nolint:staticcheck // false for NaN
	}
	if o == minimum {
		return a < b
	}
	return a > b
}

func anyPairLoop(pair *datatype.Type, o operation) Kernel {
	value, index, indexAt, _ := pair.Pair()
	betterValue, betterIndex := comparisonOf(value), comparisonOf(index)
	valueSize, indexSize := value.Type().Extent(), index.Type().Extent()
	move := func(dst, src unsafe.Pointer, size int) {
		copy(unsafe.Slice((*byte)(dst), size), unsafe.Slice((*byte)(src), size))
	}
	return func(dst, left, right unsafe.Pointer, count int) {
		for i := range count {
			at := i * pair.Extent()
			best, rival := unsafe.Add(left, at), unsafe.Add(right, at)
			if betterValue(o, rival, best) ||
				!betterValue(o, best, rival) && betterIndex(minimum, unsafe.Add(rival, indexAt), unsafe.Add(best, indexAt)) {
				best = rival
			}
			move(unsafe.Add(dst, at), best, valueSize)
			move(unsafe.Add(dst, at+indexAt), unsafe.Add(best, indexAt), indexSize)
		}
	}
}

// comparison is better, on numbers in memory.
type comparison func(o operation, a, b unsafe.Pointer) bool

func comparisonOf(kind datatype.Kind) comparison {
	return map[datatype.Kind]comparison{
		datatype.Int8: compare[int8], datatype.Uint8: compare[uint8],
		datatype.Int16: compare[int16], datatype.Uint16: compare[uint16],
		datatype.Int32: compare[int32], datatype.Uint32: compare[uint32],
		datatype.Int64: compare[int64], datatype.Uint64: compare[uint64],
		datatype.Float16: compareHalves[softnum.Half], datatype.BFloat16: compareHalves[softnum.Brain],
		datatype.Float32: compare[float32], datatype.Float64: compare[float64],
		datatype.Int128:     wideComparison(16, softnum.Uint128.LessSigned, func(softnum.Uint128) bool { return false }),
		datatype.Float128:   wideComparison(16, softnum.Quad.Less, softnum.Quad.IsNaN),
		datatype.LongDouble: wideComparison(datatype.LongDouble.Type().Extent(), softnum.Extended.Less, softnum.Extended.IsNaN),
	}[onThisHost(kind)]
}

func compare[V ordered](o operation, a, b unsafe.Pointer) bool { return better(o, *(*V)(a), *(*V)(b)) }

func compareHalves[H halfFloat](o operation, a, b unsafe.Pointer) bool {
	return better(o, (*(*H)(a)).Float32(), (*(*H)(b)).Float32())
}

func wideComparison(size int, less func(a, b softnum.Uint128) bool, isNaN func(softnum.Uint128) bool) comparison {
	return func(o operation, a, b unsafe.Pointer) bool {
		x, y := loadWide(a, 0, size), loadWide(b, 0, size)
		switch {
		case isNaN(x):
			return !isNaN(y)
		case o == minimum:
			return less(x, y)
		}
		return less(y, x)
	}
}
