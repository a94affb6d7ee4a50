package mpi_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// checkOp compares printed forms, which tell -0 from 0 and equate NaNs.
func checkOp[T any](t *testing.T, op mpi.Op[T], a, b, want T) {
	t.Helper()
	in, inout := slices.Repeat([]T{a}, 67), slices.Repeat([]T{b}, 67)
	if err := mpi.ReduceLocal(in, inout, op); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(inout[0], inout[66]); got != fmt.Sprint(want, want) {
		t.Errorf("%v and %v give %v, want %v", a, b, got, want)
	}
}

func TestOperatorsOnGoTypes(t *testing.T) {
	type metres float64
	nan, minusZero := math.NaN(), math.Copysign(0, -1)
	checkOp(t, mpi.Sum, metres(1.5), 2, 3.5)
	checkOp(t, mpi.Sum, uint8(200), 100, 44)
	checkOp(t, mpi.Prod, 1+2i, 3+4i, -5+10i)
	checkOp(t, mpi.Min, 0, minusZero, minusZero)
	checkOp(t, mpi.Max, nan, 1, nan)
	checkOp(t, mpi.Land, true, false, false)
	checkOp(t, mpi.Lor, true, false, true)
	checkOp(t, mpi.Lxor, true, true, false)
	checkOp(t, mpi.Band, 6, 3, 2)
	checkOp(t, mpi.Bor, 6, 3, 7)
	checkOp(t, mpi.Bxor, uint16(6), 3, 5)
	checkOp(t, mpi.Sum, mpi.NewFloat16(2048.0), mpi.NewFloat16(3.0), mpi.NewFloat16(2052.0))
	checkOp(t, mpi.Sum, mpi.NewBFloat16(256.0), mpi.NewBFloat16(1.0), mpi.BFloat16{Bits: 0x4380})
	checkOp(t, mpi.NewOp(func(left, right [2]int) [2]int { return [2]int{left[0], right[1]} }), [2]int{1, 2}, [2]int{3, 4}, [2]int{1, 4})
}

func locatedAt[V mpi.Real](value V, index int) mpi.Located[V] {
	return mpi.Located[V]{Value: value, Index: index}
}

func TestLocatingOnGoTypes(t *testing.T) {
	type grade uint16
	nan, one := math.NaN(), mpi.NewFloat16(1.0)
	checkOp(t, mpi.MinLoc, locatedAt(2.0, 1), locatedAt(1.0, 5), locatedAt(1.0, 5))
	checkOp(t, mpi.MaxLoc, locatedAt(grade(7), 3), locatedAt(grade(7), -2), locatedAt(grade(7), -2))
	checkOp(t, mpi.MinLoc, locatedAt(one, 0), locatedAt(mpi.NewFloat16(-1.0), 1), locatedAt(mpi.NewFloat16(-1.0), 1))
	checkOp(t, mpi.MaxLoc, locatedAt(1.0, 0), locatedAt(nan, 4), locatedAt(nan, 4))
	checkOp(t, mpi.MinLoc, locatedAt(nan, 4), locatedAt(1.0, 0), locatedAt(nan, 4))
	checkOp(t, mpi.MinLoc, locatedAt(nan, 4), locatedAt(nan, 2), locatedAt(nan, 2))
}

func TestReduceLocalRefusesBadArguments(t *testing.T) {
	data := make([]int, 4)
	longer := mpi.NewOp(func(a, b string) string { return a + b })
	pairs := make([]mpi.Located[int], 4)
	indices := mpi.Fields[mpi.Located[int]]("Index").Repeat(2)
	for name, c := range map[string]struct{ got, want error }{
		"nil operator": {mpi.ReduceLocal(data[:2], data[2:], nil), mpi.ErrOp},
		"nil function": {mpi.ReduceLocal(data[:2], data[2:], mpi.NewOp[int](nil)), mpi.ErrOp},
		"lengths":      {mpi.ReduceLocal(data[:1], data[2:], mpi.Sum), mpi.ErrCount},
		"overlap":      {mpi.ReduceLocal(data[:2], data[1:3], mpi.Sum), mpi.ErrBuffer},
		"fields":       {mpi.ReduceLocal(pairs[:2], pairs[2:], mpi.MinLoc, indices), mpi.ErrOp},
		"pointers":     {mpi.ReduceLocal([]string{""}, []string{""}, longer), mpi.ErrType},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestOperatorOnAColumnOfStructs(t *testing.T) {
	in, inout := slices.Repeat([]mpi.Located[float32]{{1, 7}}, 4), slices.Repeat([]mpi.Located[float32]{{2, 8}}, 4)
	err := mpi.ReduceLocal(in, inout, mpi.MinLoc, mpi.Face[mpi.Located[float32]]([]int{2, 2}, 1, 1))
	if want := []mpi.Located[float32]{{2, 8}, {1, 7}, {2, 8}, {1, 7}}; err != nil || !slices.Equal(inout, want) {
		t.Errorf("got %v, %v", inout, err)
	}
}

func TestOperatorsAllocateNothing(t *testing.T) {
	numbers, pairs, sums := make([]float64, 2), make([]mpi.Located[float32], 2), make([]mpi.ExactSum, 2)
	greater := mpi.NewCommutativeOp(math.Max)
	if n := testing.AllocsPerRun(10, func() {
		if err := errors.Join(
			mpi.ReduceLocal(numbers[:1], numbers[1:], mpi.Sum), mpi.ReduceLocal(numbers[:1], numbers[1:], greater),
			mpi.ReduceLocal(pairs[:1], pairs[1:], mpi.MinLoc), mpi.ReduceLocal(sums[:1], sums[1:], mpi.Sum),
		); err != nil {
			t.Fatal(err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func ExampleExactSum() {
	var sum mpi.ExactSum
	sum.Add(1e100, 1, -1e100)
	fmt.Println(sum.Float64())
	// Output: 1
}
