package reduce

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// checkLayouts reduces random selections of Ts, into each of the three operands.
func checkLayouts[T comparable](t *testing.T, op *Op, element *datatype.Type, draw func(n int) T, model func(a, b T) T) {
	t.Helper()
	random := rand.New(rand.NewPCG(7, 8))
	for trial := range 60 {
		span, count := 1+random.IntN(12), random.IntN(4)
		if trial < 3 {
			count = 2 * pieceBytes / (span * element.Extent())
		}
		picks := random.Perm(span)[:1+random.IntN(span)]
		if trial%2 == 0 {
			slices.Sort(picks)
		}
		layout := must(datatype.Resized(must(datatype.IndexedBlock(1, picks, element)), 0, span*element.Extent()))
		var operands [3][]T
		for i := range operands {
			for range span*count + 1 {
				operands[i] = append(operands[i], draw(random.IntN(100)))
			}
		}
		dst, left, right := operands[trial%3], operands[1], operands[2]
		want := slices.Clone(dst)
		for i := range span * count {
			if slices.Contains(picks, i%span) {
				want[i] = model(left[i], right[i])
			}
		}
		must(op.Kernel(layout))(pointer(dst), pointer(left), pointer(right), count)
		if !slices.Equal(dst, want) {
			t.Fatalf("%v on %d times %v of %d, into operand %d: wrong result", op, count, picks, span, trial%3)
		}
	}
}

func TestPredefinedOperatorsOnLayouts(t *testing.T) {
	checkLayouts(t, Sum, datatype.Int.Type(), func(n int) int { return n }, func(a, b int) int { return a + b })
	type shortInt struct {
		value int16
		index int32
	}
	checkLayouts(t, MaxLoc, datatype.Named("MPI_SHORT_INT"),
		func(n int) shortInt { return shortInt{int16(n), int32(-n)} },
		func(a, b shortInt) shortInt { return shortInt{max(a.value, b.value), min(a.index, b.index)} })
}

func TestFunctionOnPaddedElements(t *testing.T) {
	type padded struct {
		_ int32
		A int8
		B int64
	}
	combine := func(a, b padded) padded { return padded{A: a.A - b.A, B: 100*a.B + b.B} }
	checkLayouts(t, New(combine, false), must(datatype.Of[padded]()), func(n int) padded { return padded{A: int8(n), B: int64(n)} }, combine)

	type gapped struct {
		A int8
		B int32
	}
	first := func(a, b gapped) gapped { return gapped{a.A, b.B - a.B} }
	checkLayouts(t, New(first, false), must(datatype.Of[gapped]()), func(n int) gapped { return gapped{int8(n), int32(n)} }, first)
}

func TestCallbackKeepsOperandOrder(t *testing.T) {
	op := NewInPlace(func(in, inout unsafe.Pointer, count int, t *datatype.Type) {
		for offset, length := range (datatype.Buffer{Count: count, Type: t}).Runs() {
			for at := offset; at < offset+length; at += 8 {
				*(*int64)(unsafe.Add(inout, at)) += 100 * *(*int64)(unsafe.Add(in, at))
			}
		}
	}, true)
	checkLayouts(t, op, datatype.Int64.Type(), func(n int) int64 { return int64(n) }, func(a, b int64) int64 { return 100*a + b })
}
