package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const wordBytes = 4

func halo(world *mpi.Comm, o Options) ([]Series, error) {
	series, err := haloOn(world, o, "as mapped", world.CartCreate)
	return []Series{series}, err
}

func reorder(world *mpi.Comm, o Options) ([]Series, error) {
	all, err := halo(world, o)
	if err != nil {
		return nil, err
	}
	series, err := haloOn(world, o, "reordered", world.CartCreateReorder)
	return append(all, series), err
}

// haloOn exchanges the edges of square tiles on a periodic grid: N words one way
// and 2N the other, north-south and then east-west.
func haloOn(world *mpi.Comm, o Options, label string, create func([]int, []bool) (*mpi.Comm, error)) (Series, error) {
	series := Series{Label: label, Axis: "points a side", Unit: Microseconds}
	sides := o.sizes(2, 8, 32, 128, 512, 1024)
	if most := MaxSize / (2 * wordBytes); slices.Max(sides) > most {
		return series, fmt.Errorf("a tile has at most %d points a side", most)
	}
	dims := make([]int, 2)
	if err := mpi.DimsCreate(world.Size(), dims); err != nil {
		return series, err
	}
	grid, err := create(dims, []bool{true, true})
	if err != nil {
		return series, err
	}
	room := make([]byte, 3*wordBytes*slices.Max(sides))
	for _, side := range sides {
		edge := wordBytes * side
		seconds, err := slowest(world, o, repeats(world, 64*edge), func(check bool) error {
			if err := exchangeEdges(grid, 0, room[:3*edge], check); err != nil {
				return err
			}
			return exchangeEdges(grid, 1, room[:3*edge], check)
		})
		if err != nil {
			return series, err
		}
		series.add(side, seconds, microseconds)
	}
	return series, nil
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
