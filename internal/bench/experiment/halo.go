package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const wordBytes = 4

// halo exchanges the edges of square tiles on a periodic grid: N words one way
// and 2N the other, north-south and then east-west. It does so with the ranks in
// their order, and then with reordering allowed.
func halo(world *mpi.Comm, o Options) (all []Series, err error) {
	sides := o.sizes(2, 8, 32, 128, 512, 1024)
	if most := MaxSize / (2 * wordBytes); slices.Max(sides) > most {
		return nil, fmt.Errorf("a tile has at most %d points a side", most)
	}
	dims := make([]int, 2)
	if err := mpi.DimsCreate(world.Size(), dims); err != nil {
		return nil, err
	}
	room := make([]byte, 3*wordBytes*slices.Max(sides))
	for i, create := range []func([]int, []bool) (*mpi.Comm, error){world.CartCreate, world.CartCreateReorder} {
		grid, err := create(dims, []bool{true, true})
		if err != nil {
			return nil, err
		}
		series := Series{Label: []string{"as mapped", "reordered"}[i], Axis: "points a side", Unit: Microseconds}
		for _, side := range sides {
			edge := wordBytes * side
			seconds, err := slowest(world, o, repeats(world, 64*edge), func(check bool) error {
				if err := exchangeEdges(grid, 0, room[:3*edge], check); err != nil {
					return err
				}
				return exchangeEdges(grid, 1, room[:3*edge], check)
			})
			if err != nil {
				return nil, err
			}
			series.add(side, seconds, microseconds)
		}
		all = append(all, series)
	}
	return all, nil
}

// exchangeEdges receives one edge from before and two from after, along a dimension.
func exchangeEdges(grid *mpi.Comm, dimension int, room []byte, check bool) error {
	const forward, backward = 0, 1
	before, after, err := grid.CartShift(dimension, 1)
	if err != nil {
		return err
	}
	if check {
		clear(room)
	}
	single, double := room[:len(room)/3], room[len(room)/3:]
	seed := func(rank, way int) int { return rank%offsets*4 + 2*dimension + way }
	err = mpi.Waitall(
		grid.Irecv(single, before, forward), grid.Irecv(double, after, backward),
		grid.Isend(payload(seed(grid.Rank(), forward), len(single)), after, forward),
		grid.Isend(payload(seed(grid.Rank(), backward), len(double)), before, backward))
	if err != nil || !check {
		return err
	}
	return cmp.Or(verify(single, seed(before, forward), before), verify(double, seed(after, backward), after))
}
