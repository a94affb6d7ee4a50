package reduce

import (
	"errors"
	"math"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// fits32 puts the operands last in buffers longer than one piece.
func fits32[T int | uint | int32](t *testing.T, op *Op, a, b T, want bool) {
	t.Helper()
	left, _ := datatype.Slice(append(make([]T, 300), a))
	right, _ := datatype.Slice(append(make([]T, 300), b))
	if err := op.checkFit32(left, right); (err == nil) != want || err != nil && !errors.Is(err, fault.Conversion) {
		t.Errorf("%v of %T %d and %d: %v", op, a, a, b, err)
	}
}

func TestIntThatOutgrows32BitsIsRefused(t *testing.T) {
	fits32(t, Sum, math.MaxInt32-1, 1, true)
	fits32(t, Sum, math.MaxInt32, 1, false)
	fits32(t, Sum, math.MinInt32, -1, false)
	fits32(t, Prod, -1<<16, 1<<15, true)
	fits32(t, Prod, 1<<16, 1<<15, false)
	fits32[uint](t, Sum, math.MaxInt32, math.MaxInt32, true)
	fits32[uint](t, Prod, math.MaxUint32, math.MaxUint32, false)
	fits32(t, Max, math.MaxInt32, 1, true)
	fits32[int32](t, Sum, math.MaxInt32, 1, true)
}
