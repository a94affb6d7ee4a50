package datatype

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputHasTheStandardsClass(t *testing.T) {
	const huge = math.MaxInt/2 + 1
	double, base, one := Float64.Type(), unsafe.Pointer(new([4]float64)), []int{1}
	pair := must(Contiguous(2, double))
	full := Buffer{base, 4, double}
	darray := func(ranks, rank, size int, how Distribution, block int) error {
		return errorOf(Darray(ranks, rank, []int{size}, []Distribution{how}, []int{block}, []int{2}, OrderC, double))
	}
	for class, cases := range map[fault.Class]map[string]error{
		fault.Count: {
			"negative count":        errorOf(Contiguous(-1, double)),
			"negative block":        errorOf(Vector(1, -1, 1, double)),
			"negative indexed":      errorOf(Indexed([]int{1, -1}, []int{0, 0}, double)),
			"negative buffer count": errorOf(NewBuffer(base, -1, double)),
			"buffer overflows":      errorOf(NewBuffer(base, huge, double)),
		},
		fault.Type: {
			"null":             errorOf(Vector(1, 1, 1, nil)),
			"null in a struct": errorOf(Struct(one, one, []*Type{nil})),
			"null dup":         errorOf(Dup(nil)),
			"null for buffer":  errorOf(NewBuffer(base, 0, nil)),
			"uncommitted":      errorOf(NewBuffer(base, 1, pair)),
			"uncommitted dup":  errorOf(NewBuffer(base, 1, must(Dup(pair)))),
			"overlapping":      Buffer{base, 1, must(Vector(huge/64, 2, 1, double))}.CheckWritable(),
			"pointers":         errorOf(Of[[2]struct{ P *int }]()),
		},
		fault.ValueTooLarge: {
			"size":         errorOf(Contiguous(huge, double)),
			"stride":       errorOf(Vector(2, 1, huge, double)),
			"reach":        errorOf(Hvector(3, 1, huge, double)),
			"span":         errorOf(HindexedBlock(1, []int{-huge, huge}, double)),
			"displacement": errorOf(Indexed(one, []int{huge}, double)),
			"upper bound":  errorOf(Resized(double, huge, huge)),
			"array":        errorOf(Subarray([]int{huge / 8, 8}, []int{1, 1}, []int{0, 0}, OrderC, double)),
		},
		fault.Arg: {
			"unequal lists":     errorOf(Indexed(one, nil, double)),
			"missing types":     errorOf(Struct(one, one, nil)),
			"box outside":       errorOf(Subarray([]int{4}, []int{2}, []int{3}, OrderC, double)),
			"no dimensions":     errorOf(Subarray(nil, nil, nil, OrderC, double)),
			"order":             errorOf(Subarray(one, one, []int{0}, 0, double)),
			"grid":              darray(3, 0, 8, DistributeBlock, DefaultBlock),
			"short blocks":      darray(2, 0, 8, DistributeBlock, 3),
			"empty blocks":      darray(2, 0, 8, DistributeCyclic, 0),
			"distribution":      darray(2, 0, 8, 0, 1),
			"position":          errorOf(full.PackAt(make([]byte, 64), -1)),
			"no such size":      errorOf(MatchSize(ClassReal, 3)),
			"no such class":     errorOf(MatchSize(0, 4)),
			"no such precision": errorOf(F90Real(40, Undefined)),
		},
		fault.Rank: {"outside the grid": darray(2, 2, 8, DistributeCyclic, 1)},
		fault.Buffer: {
			"null": errorOf(NewBuffer(nil, 1, double)),
		},
		fault.Truncate: {
			"no room":     errorOf(full.PackAt(make([]byte, 32), 1)),
			"little data": errorOf(full.UnpackExternalAt(make([]byte, 31), 0)),
			"empty":       Buffer{}.Unpack([]byte{1}, 0),
		},
	} {
		for name, err := range cases {
			if fault.ClassOf(err) != class {
				t.Errorf("%s: got %v (%v), want %v", name, err, fault.ClassOf(err), class)
			}
		}
	}
}

func TestTooMuchDataFillsTheBufferAndNoMore(t *testing.T) {
	everyOther := must(Resized(Int32.Type(), 0, 8))
	from := []int32{1, 2, 3, 4, 5, 6}
	for _, c := range []struct {
		dst, src *Type
		want     []int32
	}{
		{Int32.Type(), Int32.Type(), []int32{1, 2, 0, 0, 0}},
		{Int32.Type(), everyOther, []int32{1, 3, 0, 0, 0}},
		{everyOther, Int32.Type(), []int32{1, 0, 2, 0, 0}},
		{everyOther, everyOther, []int32{1, 0, 3, 0, 0}},
	} {
		got := make([]int32, 5)
		err := Copy(Buffer{unsafe.Pointer(&got[0]), 2, c.dst}, Buffer{unsafe.Pointer(&from[0]), 3, c.src})
		if !errors.Is(err, fault.Truncate) || !slices.Equal(got, c.want) {
			t.Errorf("got %v, %v; want %v, truncated", got, err, c.want)
		}
	}
}

func TestGoStructsTravelWithoutPadding(t *testing.T) {
	type padded struct {
		Flag  bool
		Count int
		_     int32
		Inner [2]struct {
			A int16
			B uint8
		}
	}
	value := padded{Flag: true, Count: -2}
	value.Inner[1].A, value.Inner[1].B = 0x0102, 3
	b := must(Slice([]padded{value}))
	got := make([]byte, b.Size())
	b.Pack(got, 0)
	want := []byte{1, 0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 2, 1, 3}
	if !slices.Equal(got, want) || b.Type.Extent() != int(unsafe.Sizeof(value)) {
		t.Errorf("packed %x with extent %d", got, b.Type.Extent())
	}
}

func TestMemoryInWireFormIsUsedInPlace(t *testing.T) {
	points := make([]struct{ X, Y [2]float64 }, 3)
	if memory, ok := must(Slice(points)).Bytes(); ok == bigEndian || ok && len(memory) != 96 {
		t.Errorf("unpadded structs: %d bytes, %v", len(memory), ok)
	}
	grid := make([]byte, 12)
	row := Buffer{unsafe.Pointer(&grid[0]), 1, must(Subarray([]int{3, 4}, []int{1, 4}, []int{1, 0}, OrderC, Byte))}
	if memory, ok := row.Bytes(); !ok || len(memory) != 4 || &memory[0] != &grid[4] {
		t.Errorf("a row: %d bytes, %v", len(memory), ok)
	}
}

func TestPointerErrorsNameTheField(t *testing.T) {
	type record struct{ Owner struct{ Name string } }
	if _, err := Of[record](); err == nil || !strings.Contains(err.Error(), "Owner.Name is a string") {
		t.Errorf("got %v", err)
	}
}

func TestHugeTypesAreNeverFlattened(t *testing.T) {
	const side = 1 << (3 * wordSize)
	column := must(Resized(must(Vector(side, 1, side, Float64.Type())), 0, 8))
	base := unsafe.Pointer(new([2]float64))
	if err := (Buffer{base, side, column}).CheckWritable(); err != nil {
		t.Errorf("a transpose: %v", err)
	}
	if Overlap(Buffer{base, 1, column}, Buffer{unsafe.Add(base, 8), side - 1, column}) {
		t.Error("different columns overlap")
	}
	*(*byte)(base) = 7
	var value [8]byte
	Buffer{base, side, must(Resized(must(Vector(side, 8, 0, Byte)), 0, 0))}.Pack(value[:], 8*side*side-8)
	if value != [8]byte{7} {
		t.Errorf("the last element is %v", value)
	}
}

func TestMovingDataAllocatesNothing(t *testing.T) {
	type padded struct {
		A int8
		B float64
	}
	sizes, box := []int{8, 8, 8}, []int{6, 6, 1}
	left := Scratch(must(Subarray(sizes, box, []int{1, 1, 1}, OrderC, Float64.Type())), 1)
	right := Buffer{left.Base, 1, must(Subarray(sizes, box, []int{1, 1, 0}, OrderC, Float64.Type()))}
	structs, packed := make([]padded, 300), make([]byte, 2700)
	if n := testing.AllocsPerRun(10, func() {
		must(Slice(structs)).Pack(packed, 0)
		if Overlap(left, right) || right.CheckWritable() != nil || Copy(right, left) != nil {
			t.Error("two faces of a grid cannot be exchanged")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
