package mpi_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// picked returns the indices that a layout takes from a slice of 24 elements.
func picked(layout ...mpi.Datatype[int]) ([]int, error) {
	indices := make([]int, 24)
	for i := range indices {
		indices[i] = i
	}
	packed, err := mpi.Pack(nil, indices, layout...)
	if err != nil {
		return nil, err
	}
	got := make([]int, len(packed)/8)
	_, err = mpi.Unpack(packed, got)
	return got, err
}

func TestDatatypesPickTheirElements(t *testing.T) {
	grid, two := []int{2, 3, 4}, mpi.Contiguous[int](2)
	for name, c := range map[string]struct {
		layout mpi.Datatype[int]
		want   []int
	}{
		"nothing":       {mpi.Contiguous[int](0), nil},
		"column":        {mpi.Vector[int](3, 1, 8), []int{0, 8, 16}},
		"backwards":     {mpi.Vector[int](3, 2, -4).At(8), []int{8, 9, 4, 5, 0, 1}},
		"indexed":       {mpi.Indexed[int]([]int{2, 0, 1}, []int{22, 99, 3}), []int{22, 23, 3}},
		"indexed block": {mpi.IndexedBlock[int](2, []int{5, 1}), []int{5, 6, 1, 2}},
		"box":           {mpi.Subarray[int](grid, []int{1, 2, 2}, []int{1, 1, 2}), []int{18, 19, 22, 23}},
		"middle face":   {mpi.Face[int](grid, 1, 2), []int{8, 9, 10, 11, 20, 21, 22, 23}},
		"last face":     {mpi.Face[int](grid, 2, 1), []int{1, 5, 9, 13, 17, 21}},
		"distributed": {mpi.Darray[int](3, mpi.Distribution{Size: 3, Ranks: 2}, mpi.Distribution{Size: 7, Ranks: 2, Block: 2}),
			[]int{16, 17, 20}},
		"transpose": {mpi.Vector[int](2, 1, 3).Resized(0, 1).Repeat(3), []int{0, 3, 1, 4, 2, 5}},
		"strided":   {two.Strided(2, 10), []int{0, 1, 10, 11}},
		"joined":    {mpi.Concat(two.At(7), two), []int{7, 8, 0, 1}},
	} {
		if got, err := picked(c.layout); err != nil || !slices.Equal(got, c.want) || c.layout.Size() != 8*len(c.want) {
			t.Errorf("%s: picked %v (%v) in %d bytes, want %v", name, got, err, c.layout.Size(), c.want)
		}
	}
	if got, err := picked(mpi.Datatype[int]{}); err != nil || len(got) != 24 {
		t.Errorf("the zero Datatype picked %v, %v", got, err)
	}
}

func TestBadDatatypesNameTheirFault(t *testing.T) {
	two := mpi.Contiguous[int](2)
	for _, c := range []struct {
		layout mpi.Datatype[int]
		class  error
		text   string
	}{
		{mpi.Vector[int](4, 1, 8), mpi.ErrBuffer, "reaches index 24, but the slice has 24 elements"},
		{two.At(-1), mpi.ErrBuffer, "reaches index -1"},
		{mpi.Vector[int](-1, 1, 8).Repeat(2), mpi.ErrCount, "Vector: count -1 is negative"},
		{mpi.Concat(two, two.Repeat(-3)), mpi.ErrCount, "Repeat: count -3"},
		{mpi.Face[int]([]int{4, 6}, 2, 0), mpi.ErrArg, "no axis 2"},
		{mpi.Face[int]([]int{4, 6}, 1, 6), mpi.ErrArg, "index 6 is outside axis 1"},
		{mpi.Darray[int](0, mpi.Distribution{Size: 4}), mpi.ErrArg, "Ranks must be positive"},
		{mpi.Darray[int](2, mpi.Distribution{Size: 4, Ranks: 2}), mpi.ErrRank, "rank 2"},
		{two.Strided(2, math.MaxInt/2+1), mpi.ErrValueTooLarge, "overflows"},
		{mpi.Datatype[int]{}.Repeat(2), mpi.ErrType, "zero Datatype"},
		{mpi.Fields[int]("X"), mpi.ErrType, "not a struct"},
	} {
		if _, err := picked(c.layout); !errors.Is(err, c.class) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("got %v, want %v with %q", err, c.class, c.text)
		}
	}
	if _, err := picked(two, two); !errors.Is(err, mpi.ErrArg) {
		t.Errorf("two layouts: %v", err)
	}
	if err := mpi.Contiguous[string](1).Err(); !errors.Is(err, mpi.ErrType) {
		t.Errorf("strings: %v", err)
	}
}

func TestUnpackRefusesBeforeItWrites(t *testing.T) {
	got, packed := make([]int32, 3), []byte{1, 0, 0, 0, 2, 0, 0, 0}
	if rest, err := mpi.Unpack(packed, got); !errors.Is(err, mpi.ErrTruncate) || len(rest) != 8 {
		t.Errorf("too few bytes: %v, with %d left", err, len(rest))
	}
	if _, err := mpi.Unpack(packed, got, mpi.Vector[int32](2, 1, 0)); !errors.Is(err, mpi.ErrType) {
		t.Errorf("overlapping layout: %v", err)
	}
	if slices.Max(got) != 0 {
		t.Errorf("wrote %v", got)
	}
}

func TestFieldsMoveOnlyThemselves(t *testing.T) {
	type Label struct{ ID int16 }
	type particle struct {
		Mass     float32
		Position struct{ X, Y float64 }
		Label
	}
	from, got, want := make([]particle, 300), make([]particle, 300), make([]particle, 300)
	for i := range from {
		want[i].Position.Y, want[i].ID = float64(i), int16(-i)
		from[i] = want[i]
		from[i].Mass, from[i].Position.X = 1, 2
	}
	layout := mpi.Fields[particle]("ID", "Position.Y").Repeat(len(from))
	packed, packErr := mpi.PackExternal(nil, from, layout)
	rest, err := mpi.UnpackExternal(packed, got, layout)
	if err = errors.Join(packErr, err); err != nil || len(packed) != 3000 || len(rest) != 0 || !slices.Equal(got, want) {
		t.Errorf("%d bytes gave %v, %v", len(packed), got[:3], err)
	}
	if err := mpi.Fields[particle]("Position.Z").Err(); !errors.Is(err, mpi.ErrArg) {
		t.Errorf("a missing field: %v", err)
	}
	moved := mpi.Fields[particle]("Position.Y").Strided(2, -3).Resized(-1, 9)
	if got := fmt.Sprint(moved.Bounds()) + ", " + fmt.Sprint(moved.TrueBounds()); got != "-1 9, -3 4" {
		t.Errorf("bounds and true bounds are %s", got)
	}
}

func ExamplePackExternal() {
	packed, _ := mpi.PackExternal(nil, []int16{1, 2, 3}, mpi.Vector[int16](2, 1, 2))
	packed, _ = mpi.PackExternal(packed, []float32{1})
	fmt.Printf("% x\n", packed)
	// Output: 00 01 00 03 3f 80 00 00
}
