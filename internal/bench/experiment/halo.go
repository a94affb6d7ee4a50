package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const wordBytes = 4

// halo renumbers the ranks as each mapping would have placed them.
func halo(world *mpi.Comm, o Options) (all []Series, err error) {
	t, err := newTile(world, o)
	if err != nil {
		return nil, err
	}
	here, err := locate(world)
	if err != nil {
		return nil, err
	}
	for _, mapping := range here.mappings() {
		mapped, err := world.Split(0, here.rankUnder(mapping))
		if err != nil {
			return nil, err
		}
		series, err := t.haloOn(world, o, "mapped "+mapping, mapped.CartCreate)
		if err != nil {
			return nil, err
		}
		all = append(all, series)
	}
	return all, nil
}

func reorder(world *mpi.Comm, o Options) ([]Series, error) {
	t, err := newTile(world, o)
	if err != nil {
		return nil, err
	}
	launched, err := t.haloOn(world, o, "as launched", world.CartCreate)
	if err != nil {
		return nil, err
	}
	reordered, err := t.haloOn(world, o, "reordered", world.CartCreateReorder)
	return []Series{launched, reordered}, err
}

// A tile is a rank's square of a grid.
type tile struct {
	dims  []int // of the grid
	sides []int // in points
	room  []byte
}

func newTile(world *mpi.Comm, o Options) (*tile, error) {
	t := &tile{dims: make([]int, 2), sides: o.sizes(2, 16, 128, 1024)}
	if most := maxSize / (2 * wordBytes); slices.Max(t.sides) > most {
		return nil, skipReason(fmt.Sprintf("a tile has at most %d points a side: give smaller --sizes", most))
	}
	bytes := 3 * wordBytes * slices.Max(t.sides)
	if err := cmp.Or(afford(bytes, effort(world, 1, world.Size())), mpi.DimsCreate(world.Size(), t.dims)); err != nil {
		return nil, err
	}
	t.room = make([]byte, bytes)
	return t, nil
}

// haloOn exchanges the edges of tiles on a periodic grid: N words one way
// and 2N the other, north-south and then east-west.
func (t *tile) haloOn(world *mpi.Comm, o Options, label string, create func([]int, []bool) (*mpi.Comm, error)) (Series, error) {
	series := timesBy("points a side", label)
	grid, err := create(t.dims, []bool{true, true})
	if err != nil {
		return series, err
	}
	for _, side := range t.sides {
		room := t.room[:3*wordBytes*side]
		seconds, err := slowest(world, o, func(check bool) error {
			if err := exchangeEdges(grid, 0, room, check); err != nil {
				return err
			}
			return exchangeEdges(grid, 1, room, check)
		})
		if err != nil {
			return series, err
		}
		series.Add(side, seconds, microseconds)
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
