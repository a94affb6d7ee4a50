package coll

import (
	"cmp"
	"errors"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// neighborhood tries all five collectives. Block i must come from block
// origin(i) of the i-th source.
func (t trial) neighborhood(origin func(i int) int) error {
	n, err := t.Neighbors()
	if err != nil {
		return err
	}
	expected := func(scattered bool, origin func(int) int) mpi.Parts[uint64] {
		return t.parts(len(n.Sources), scattered, func(i int) []uint64 {
			if n.Sources[i] == mpi.ProcNull {
				return blank(t.count)
			}
			return data(n.Sources[i], origin(i), t.count)
		})
	}
	first, own := func(int) int { return 0 }, t.ownData(t.Rank())
	block := func(i int) []uint64 { return data(t.Rank(), i, t.count) }
	packed, placed := t.parts(len(n.Destinations), false, block).Data, t.parts(len(n.Destinations), true, block)
	var flat []uint64
	var parts mpi.Parts[uint64]
	try := func(want mpi.Parts[uint64], v verbs) error {
		parts = blankLike(want)
		flat = parts.Data
		return t.expect(flat, want.Data, v)
	}
	return errors.Join(try(expected(false, first), verbs{
		func() error { return t.NeighborAllgather(own, flat) },
		func() mpi.Request { return t.IneighborAllgather(own, flat) },
		func() (*mpi.Persistent, error) { return t.NeighborAllgatherInit(own, flat) },
	}), try(expected(true, first), verbs{
		func() error { return t.NeighborAllgatherv(own, parts) },
		func() mpi.Request { return t.IneighborAllgatherv(own, parts) },
		func() (*mpi.Persistent, error) { return t.NeighborAllgathervInit(own, parts) },
	}), try(expected(false, origin), verbs{
		func() error { return t.NeighborAlltoall(packed, flat) },
		func() mpi.Request { return t.IneighborAlltoall(packed, flat) },
		func() (*mpi.Persistent, error) { return t.NeighborAlltoallInit(packed, flat) },
	}), try(expected(true, origin), verbs{
		func() error { return t.NeighborAlltoallv(placed, parts) },
		func() mpi.Request { return t.IneighborAlltoallv(placed, parts) },
		func() (*mpi.Persistent, error) { return t.NeighborAlltoallvInit(placed, parts) },
	}), try(expected(true, origin), verbs{
		func() error { return t.NeighborAlltoallw(placed.Data, flat, typesOf(placed), typesOf(parts)) },
		func() mpi.Request { return t.IneighborAlltoallw(placed.Data, flat, typesOf(placed), typesOf(parts)) },
		func() (*mpi.Persistent, error) {
			return t.NeighborAlltoallwInit(placed.Data, flat, typesOf(placed), typesOf(parts))
		},
	}))
}

func inEachForm(c *mpi.Comm, err error, origin func(i int) int) error {
	for f := range forms {
		err = cmp.Or(err, trial{Comm: c, count: 3, form: f}.neighborhood(origin))
	}
	return err
}

func TestNeighborsOnAGridWithShortPeriodsAndEdges(t *testing.T) {
	setup{blocks: oneHost(6)}.run(t, func(world *mpi.Comm) error {
		grid, err := world.CartCreate([]int{1, 2, 3}, []bool{true, true, false})
		return inEachForm(grid, err, func(i int) int { return i ^ 1 })
	})
}

func TestNeighborsInAGraphWithRepeatedEdgesAndALoner(t *testing.T) {
	own := []mpi.Neighbors{{Destinations: []int{1, 2, 1}}, {Sources: []int{0, 1, 0}, Destinations: []int{1}}, {Sources: []int{0}}, {}}
	origins := [][]int{1: {0, 0, 2}, 2: {1}}
	setup{blocks: oneProcess(4)}.run(t, func(world *mpi.Comm) error {
		graph, err := world.DistGraphCreateAdjacent(own[world.Rank()])
		return inEachForm(graph, err, func(i int) int { return origins[world.Rank()][i] })
	})
}

func TestHaloExchangeWithinOneSlice(t *testing.T) {
	setup{blocks: oneProcess(3)}.run(t, func(world *mpi.Comm) error {
		ring, err := world.CartCreate([]int{3}, []bool{true})
		if err != nil {
			return err
		}
		columns := func(a, b int) []mpi.Datatype[int] {
			return []mpi.Datatype[int]{mpi.Face[int]([]int{2, 3}, 1, a), mpi.Face[int]([]int{2, 3}, 1, b)}
		}
		me, left, right := ring.Rank(), (ring.Rank()+2)%3, (ring.Rank()+1)%3
		grid := []int{-1, me, -1, -1, 10 + me, -1}
		return errors.Join(
			is("the halo", []int{left, me, right, 10 + left, 10 + me, 10 + right})(grid, ring.NeighborAlltoallw(grid, grid, columns(1, 1), columns(0, 2))),
			wantClass("a column both sent and received", ring.NeighborAlltoallw(grid, grid, columns(1, 1), columns(0, 1)), mpi.ErrBuffer),
		)
	})
}
