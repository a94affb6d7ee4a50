package reduce

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func between(kind, first, last datatype.Kind) bool { return first <= kind && kind <= last }

// appendWire appends a small whole number, or a NaN, in kind's wire form.
func appendWire(wire []byte, kind datatype.Kind, z complex128) []byte {
	size, x := kind.Type().Size(), real(z)
	switch {
	case kind == datatype.BFloat16:
		return binary.LittleEndian.AppendUint16(wire, uint16(softnum.NewBrain(x)))
	case kind >= datatype.Complex32:
		return appendFloat(appendFloat(wire, size/2, x), size/2, imag(z))
	case kind >= datatype.Float16:
		return appendFloat(wire, size, x)
	}
	for i := range size {
		wire = append(wire, byte(int64(x)>>(8*i)))
	}
	return wire
}

func appendFloat(wire []byte, size int, x float64) []byte {
	bits, order := math.Float64bits(x), binary.LittleEndian
	switch size {
	case 2:
		return order.AppendUint16(wire, uint16(softnum.NewHalf(x)))
	case 4:
		return order.AppendUint32(wire, math.Float32bits(float32(x)))
	case 8:
		return order.AppendUint64(wire, bits)
	}
	high := bits & (1 << 63)
	if x != 0 {
		high |= bits<<1>>5 + (16383-1023)<<48
	}
	return order.AppendUint64(order.AppendUint64(wire, 0), high)
}

// reduceWire applies op to operands given in wire form, and returns the result so.
func reduceWire(t *testing.T, op *Op, element *datatype.Type, left, right []byte) []byte {
	t.Helper()
	count := len(left) / element.Size()
	in, inout := datatype.Scratch(element, count), datatype.Scratch(element, count)
	if err := errors.Join(in.Unpack(left, 0), inout.Unpack(right, 0), op.Local(in, inout)); err != nil {
		t.Fatal(err)
	}
	result := make([]byte, len(left))
	inout.Pack(result, 0)
	return result
}

func TestEveryOperatorOnEveryKind(t *testing.T) {
	onIntegers := func(f func(a, b int) int) func(a, b complex128) complex128 {
		return func(a, b complex128) complex128 { return complex(float64(f(int(real(a)), int(real(b)))), 0) }
	}
	truthOf := func(a int) int { return min(a*a, 1) }
	for kind := datatype.Raw; kind < datatype.Kinds; kind++ {
		integer := between(kind, datatype.Int8, datatype.Uint) || kind == datatype.Char
		isReal := integer || between(kind, datatype.Float16, datatype.LongDouble)
		isComplex := kind >= datatype.Complex32
		bits, logical := integer || kind == datatype.Raw, integer || between(kind, datatype.Bool, datatype.Logical128)
		values := []complex128{0, 1, 2, 5, 11}
		if isComplex {
			values = []complex128{1 + 2i, -3 + 5i, 7 - 1i}
		} else if isReal && kind != datatype.Char && !between(kind, datatype.Uint8, datatype.Uint) {
			values = []complex128{1, -2, 5, 11, -7}
		}
		for op, c := range map[*Op]struct {
			defined bool
			model   func(a, b complex128) complex128
		}{
			Sum:  {isReal || isComplex, func(a, b complex128) complex128 { return a + b }},
			Prod: {isReal || isComplex, func(a, b complex128) complex128 { return a * b }},
			Min:  {isReal, onIntegers(func(a, b int) int { return min(a, b) })},
			Max:  {isReal, onIntegers(func(a, b int) int { return max(a, b) })},
			Band: {bits, onIntegers(func(a, b int) int { return a & b })},
			Bor:  {bits, onIntegers(func(a, b int) int { return a | b })},
			Bxor: {bits, onIntegers(func(a, b int) int { return a ^ b })},
			Land: {logical, onIntegers(func(a, b int) int { return truthOf(a) & truthOf(b) })},
			Lor:  {logical, onIntegers(func(a, b int) int { return truthOf(a) | truthOf(b) })},
			Lxor: {logical, onIntegers(func(a, b int) int { return truthOf(a) ^ truthOf(b) })},

			MinLoc: {}, MaxLoc: {}, Replace: {}, NoOp: {}, nil: {},
		} {
			if !c.defined {
				if _, err := op.Kernel(kind.Type()); !errors.Is(err, fault.Op) {
					t.Errorf("%v on %v: got %v, want an error of class Op", op, kind, err)
				}
				continue
			}
			var left, right, want []byte
			for _, a := range values {
				for _, b := range values {
					left, right, want = appendWire(left, kind, a), appendWire(right, kind, b), appendWire(want, kind, c.model(a, b))
				}
			}
			if got := reduceWire(t, op, kind.Type(), left, right); !bytes.Equal(got, want) {
				t.Errorf("%v on %v:\n got %x\nwant %x", op, kind, got, want)
			}
		}
	}
}

func TestLocatingOnEveryPair(t *testing.T) {
	for value := datatype.Int8; value <= datatype.LongDouble; value++ {
		for index := datatype.Int8; index <= datatype.Uint; index++ {
			wire := func(pairs ...complex128) (wire []byte) {
				for pair := range slices.Chunk(pairs, 2) {
					wire = appendWire(appendWire(wire, value, pair[0]), index, pair[1])
				}
				return wire
			}
			left, right := wire(1, 9, 5, 1, 3, 4, 3, 7), wire(2, 3, 4, 8, 3, 6, 3, 2)
			for op, want := range map[*Op][]byte{MinLoc: wire(1, 9, 4, 8, 3, 4, 3, 2), MaxLoc: wire(2, 3, 5, 1, 3, 4, 3, 2)} {
				if got := reduceWire(t, op, datatype.ValueIndex(value.Type(), index.Type()), left, right); !bytes.Equal(got, want) {
					t.Errorf("%v on %v and %v: got %x, want %x", op, value, index, got, want)
				}
			}
		}
	}
}

func TestSumRefusesPairsAndMixedKinds(t *testing.T) {
	mixed := must(datatype.Of[struct {
		A float32
		B int32
	}]())
	for _, element := range []*datatype.Type{datatype.Named("MPI_2INT"), mixed} {
		if _, err := Sum.Kernel(element); !errors.Is(err, fault.Op) {
			t.Errorf("%v: got %v", element, err)
		}
	}
}

func TestWindowOperators(t *testing.T) {
	everyOther := must(datatype.Vector(2, 1, 2, datatype.Int32.Type()))
	for op, want := range map[*Op][]int32{Replace: {4, 0, 6}, NoOp: {1, 0, 3}, Sum: {5, 0, 9}} {
		dst := make([]int32, 3)
		must(op.WindowKernel(everyOther))(pointer(dst), pointer([]int32{1, 2, 3}), pointer([]int32{4, 5, 6}), 1)
		if !slices.Equal(dst, want) {
			t.Errorf("%v: got %v, want %v", op, dst, want)
		}
	}
	if _, err := New(func(a, _ int32) int32 { return a }, true).WindowKernel(everyOther); !errors.Is(err, fault.Op) {
		t.Errorf("a user's operator: got %v", err)
	}
}

func TestPredefinedKernelsAllocateNothing(t *testing.T) {
	for op, name := range map[*Op]string{Sum: "MPI_DOUBLE", Prod: "MPI_C_LONG_DOUBLE_COMPLEX", MinLoc: "MPI_SHORT_INT"} {
		b := datatype.Scratch(datatype.Named(name), 100)
		if n := testing.AllocsPerRun(10, func() { must(op.Kernel(b.Type))(b.Base, b.Base, b.Base, b.Count) }); n != 0 {
			t.Errorf("%v on %s: %v allocations", op, name, n)
		}
	}
}
