package topology

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// factorisations lists, in dictionary order, the non-increasing ways to write n.
func factorisations(n, factors, limit int) (all [][]int) {
	if factors == 0 && n == 1 {
		return [][]int{nil}
	}
	for d := 1; factors > 0 && d <= min(n, limit); d++ {
		if n%d == 0 {
			for _, rest := range factorisations(n/d, factors-1, d) {
				all = append(all, append([]int{d}, rest...))
			}
		}
	}
	return all
}

func TestDimsCreateAgreesWithExhaustiveSearch(t *testing.T) {
	for n := 1; n <= 750; n++ {
		for k := 1; k <= 5; k++ {
			want := slices.MinFunc(factorisations(n, k, n), func(a, b []int) int {
				order := a[0] - a[k-1] - b[0] + b[k-1]
				for i := k - 1; order == 0 && i >= 0; i-- {
					order = b[i] - a[i]
				}
				return order
			})
			got := make([]int, k)
			if err := DimsCreate(n, got); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%d ranks: %v, %v; want %v", n, got, err, want)
			}
		}
	}
}

func TestDimsCreateKeepsFixedDimensionsAndHandlesLargeCounts(t *testing.T) {
	for _, c := range []struct {
		ranks       int
		given, want []int
	}{
		{1, nil, nil},
		{6, []int{0, 3, 0}, []int{2, 3, 1}},
		{5040, []int{0, 0, 0}, []int{21, 16, 15}},
		{1000000, []int{0, 0, 0}, []int{100, 100, 100}},
		{math.MaxInt32, []int{0, 0}, []int{math.MaxInt32, 1}},
		{1 << 30, make([]int, 40), append(slices.Repeat([]int{2}, 30), slices.Repeat([]int{1}, 10)...)},
		{2095133040, make([]int, 12), []int{19, 17, 13, 11, 7, 5, 4, 4, 3, 3, 3, 3}},
	} {
		if err := DimsCreate(c.ranks, c.given); err != nil || !slices.Equal(c.given, c.want) {
			t.Errorf("%d ranks: %v, %v; want %v", c.ranks, c.given, err, c.want)
		}
	}
}

func TestGridOperationsAgreeWithCoordinates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 5).Draw(t, "dims")
		flags := rapid.SliceOfN(rapid.Bool(), len(dims), len(dims))
		grid, err := NewCartesian(dims, flags.Draw(t, "periodic"), 1024)
		if err != nil {
			t.Fatal(err)
		}
		rank := rapid.IntRange(0, grid.Size()-1).Draw(t, "rank")
		coords, _ := grid.Coords(rank)
		if back, err := grid.Rank(coords); back != rank || err != nil {
			t.Fatalf("rank %d is at %v, which is rank %d, %v", rank, coords, back, err)
		}
		checkShifts(t, grid, rank, rapid.IntRange(-9, 9).Draw(t, "distance"))
		checkSub(t, grid, rank, flags.Draw(t, "keep"))
	})
}

func checkShifts(t *rapid.T, grid *Cartesian, rank, distance int) {
	at := func(d, distance int) int {
		coords, _ := grid.Coords(rank)
		coords[d] += distance
		if other, err := grid.Rank(coords); err == nil {
			return other
		}
		return ProcNull
	}
	around, _ := grid.Neighbors(rank)
	for d := range grid.Dims() {
		if from, to, err := grid.Shift(rank, d, distance); from != at(d, -distance) || to != at(d, distance) || err != nil {
			t.Fatalf("shift along %d: from %d to %d, %v", d, from, to, err)
		}
		if around[2*d] != at(d, -1) || around[2*d+1] != at(d, 1) {
			t.Fatalf("neighbours %v", around)
		}
	}
}

func checkSub(t *rapid.T, grid *Cartesian, rank int, keep []bool) {
	mine, _ := grid.Coords(rank)
	var got, want []int
	for other := range grid.Size() {
		coords, _ := grid.Coords(other)
		for d := range coords {
			if keep[d] {
				coords[d] = mine[d]
			}
		}
		if slices.Equal(coords, mine) {
			want = append(want, other)
		}
	}
	sub, ranges, err := grid.Sub(rank, keep)
	for _, r := range ranges {
		for other := r.First; other <= r.Last; other += r.Stride {
			got = append(got, other)
		}
	}
	if err != nil || !slices.Equal(got, want) || sub.Size() != len(want) {
		t.Fatalf("subgrid %v, %v; want %v", got, err, want)
	}
}

func TestShiftsOfAnyDistance(t *testing.T) {
	grid, _ := NewCartesian([]int{3, 3}, []bool{true, false}, 9)
	for _, c := range []struct{ dimension, distance, from, to int }{
		{0, 4, 1, 7},
		{0, math.MinInt, 1, 7},
		{1, math.MinInt, ProcNull, ProcNull},
		{1, math.MaxInt, ProcNull, ProcNull},
	} {
		if from, to, _ := grid.Shift(4, c.dimension, c.distance); from != c.from || to != c.to {
			t.Errorf("%+v: from %d to %d", c, from, to)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestBadTopologiesAreRefused(t *testing.T) {
	grid, _ := NewCartesian([]int{2, 2}, nil, 4)
	_, _, badShift := grid.Shift(0, 2, 1)
	_, _, badSub := grid.Sub(0, []bool{true})
	for want, errs := range map[fault.Class][]error{
		fault.Dims: {
			badShift, badSub, second(grid.Rank([]int{0})),
			DimsCreate(7, []int{0, 3}), DimsCreate(6, []int{3}), DimsCreate(6, []int{-1, 0}),
			second(NewCartesian([]int{2, 0}, nil, 4)), second(NewCartesian([]int{2}, []bool{true, true}, 4)),
		},
		fault.Arg: {
			DimsCreate(0, []int{0}), second(grid.Rank([]int{0, 2})),
			second(NewCartesian([]int{2, math.MaxInt}, nil, 4)),
			second(NewGraph([]int{0, 0}, nil, 1)), second(NewGraph([]int{1, 0}, []int{0}, 2)), second(NewGraph([]int{2}, []int{0}, 2)),
			second(NewDistributed(Distributed{Sources: []int{0}, Weighted: true}, 1)), Edge{0, 0, -1}.Check(1),
		},
		fault.Topology: {second(NewGraph([]int{1}, []int{1}, 2))},
		fault.Rank:     {second(grid.Coords(4)), second(NewDistributed(Distributed{Destinations: []int{1}}, 1)), Edge{0, 1, 0}.Check(1)},
	} {
		for i, err := range errs {
			if fault.ClassOf(err) != want {
				t.Errorf("%v, case %d: got %v", want, i, err)
			}
		}
	}
}
