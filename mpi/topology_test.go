package mpi_test

import (
	"errors"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

func TestGridsGiveCoordinatesShiftsRowsAndColumns(t *testing.T) {
	togetherAndApart(t, 7, func(t testing.TB, world *mpi.Comm) error {
		rank, dims, periodic := world.Rank(), []int{2, 3}, []bool{false, true}
		grid, mapped := orPanic(world.CartCreate(dims, periodic)), orPanic(world.CartMap(dims, periodic))
		if rank == 6 {
			wantSame(t, "the rank left over", []any{grid == nil, mapped}, []any{true, mpi.Undefined})
			return grid.Free()
		}
		grid = orPanic(grid.Dup())
		y, x := rank/3, rank%3
		gotDims, gotPeriodic, coords, err := grid.CartGet()
		wantSame(t, "grid", []any{grid.Topology(), mapped, gotDims, gotPeriodic, coords, err}, []any{mpi.Cartesian, rank, dims, periodic, []int{y, x}, nil})
		wantSame(t, "wrapped rank", orPanic(grid.CartRank(y, x-6)), rank)
		wantSame(t, "coordinates", orPanic(grid.CartCoords(5)), []int{1, 2})

		above, below := []int{mpi.ProcNull, x}[y], []int{3 + x, mpi.ProcNull}[y]
		from, to, err := grid.CartShift(0, 1)
		wantSame(t, "shift", []any{from, to, err}, []any{above, below, nil})
		around := []int{above, below, 3*y + (x+2)%3, 3*y + (x+1)%3}
		wantSame(t, "neighbours", orPanic(grid.Neighbors()), mpi.Neighbors{Sources: around, Destinations: around})
		heard := []int{mpi.ProcNull, mpi.ProcNull, -1, -1}
		orPanic(0, grid.NeighborAllgather([]int{rank}, heard))
		wantSame(t, "heard from", heard, around)

		wantSame(t, "row", worldRanksOf(orPanic(grid.CartSub(false, true)), world), []int{3 * y, 3*y + 1, 3*y + 2})
		wantSame(t, "column", worldRanksOf(orPanic(grid.CartSub(true, false)), world), []int{x, 3 + x})
		wantSame(t, "point", worldRanksOf(orPanic(grid.CartSub(false, false)), world), []int{rank})
		wantSame(t, "topology of a split", orPanic(grid.Split(0, 0)).Topology(), mpi.NoTopology)
		return nil
	})
}

func TestGraphsKeepTheirEdges(t *testing.T) {
	togetherAndApart(t, 4, func(t testing.TB, world *mpi.Comm) error {
		adjacent := [][]int{{2, 1}, {0}, {0, 2}}
		graph, mapped := orPanic(world.GraphCreate(adjacent)), orPanic(world.GraphMap(adjacent))
		wantSame(t, "a graph without nodes", orPanic(world.GraphCreate(nil)), nil)
		if world.Rank() == 3 {
			wantSame(t, "the rank left over", []any{graph == nil, mapped}, []any{true, mpi.Undefined})
			return nil
		}
		wantSame(t, "graph", []any{graph.Topology(), mapped, orPanic(graph.GraphGet())}, []any{mpi.Graph, world.Rank(), adjacent})
		heard := make([]int, len(adjacent[graph.Rank()]))
		orPanic(0, graph.NeighborAllgather([]int{graph.Rank()}, heard))
		wantSame(t, "heard from", heard, adjacent[graph.Rank()])
		return nil
	})
}

func TestBothEndsLearnOfAnEdgeThatAnyRankGives(t *testing.T) {
	given := [][]mpi.Edge{
		{{From: 1, To: 2, Weight: 10}, {From: 2, To: 2, Weight: 11}},
		nil,
		{{From: 1, To: 2, Weight: 12}},
		{{From: 2, To: 0, Weight: 13}},
	}
	want := []mpi.Neighbors{
		{Sources: []int{2}, SourceWeights: []int{13}},
		{Destinations: []int{2, 2}, DestinationWeights: []int{10, 12}},
		{Sources: []int{1, 2, 1}, SourceWeights: []int{10, 11, 12}, Destinations: []int{2, 0}, DestinationWeights: []int{11, 13}},
		{},
	}
	togetherAndApart(t, 4, func(t testing.TB, world *mpi.Comm) error {
		own := want[world.Rank()]
		for _, graph := range []*mpi.Comm{orPanic(world.DistGraphCreate(given[world.Rank()]...)), orPanic(world.DistGraphCreateAdjacent(own))} {
			wantSame(t, "graph", []any{graph.Topology(), orPanic(graph.Neighbors())}, []any{mpi.DistGraph, own})
			heard := append([]int(nil), make([]int, len(own.Sources))...)
			orPanic(0, graph.NeighborAlltoall(own.DestinationWeights, heard))
			wantSame(t, "weights sent along their edges", heard, own.SourceWeights)
		}
		return nil
	})
}

func TestBadTopologiesAreRefused(t *testing.T) {
	togetherAndApart(t, 2, func(t testing.TB, world *mpi.Comm) error {
		grid := orPanic(world.CartCreate([]int{2}, nil))
		wantClasses(t, map[error][]error{
			mpi.ErrTopology: {
				errorIn(world.CartRank(0)), errorIn(world.CartSub()), errorIn(world.Neighbors()), errorIn(grid.GraphGet()),
				errorIn(world.GraphCreate([][]int{{1}})),
			},
			mpi.ErrDims: {errorIn(world.CartCreate([]int{0}, nil)), errorIn(grid.CartSub(true, true)), mpi.DimsCreate(7, []int{2, 0})},
			mpi.ErrArg:  {errorIn(world.CartCreate([]int{3}, nil)), errorIn(world.CartMap([]int{3}, nil)), errorIn(grid.CartRank(2))},
			mpi.ErrRank: {errorIn(grid.CartCoords(2)), errorIn(world.DistGraphCreateAdjacent(mpi.Neighbors{Sources: []int{2}}))},
		})
		_, err := world.DistGraphCreate(mpi.Edge{From: 0, To: 2 * world.Rank()})
		wantSame(t, "refusal of an edge to nowhere", errors.Is(err, mpi.ErrRank), world.Rank() == 1)
		return world.Barrier()
	})
}
