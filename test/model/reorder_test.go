package model

import (
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// crossings counts the edges of a 2-D grid that join two sites.
func crossings(grid *mpi.Comm) (int, error) {
	count := 0
	for dimension := range 2 {
		_, next, err := grid.CartShift(dimension, 1)
		if err != nil {
			return 0, err
		}
		if next == mpi.ProcNull {
			continue
		}
		if hops, _ := grid.Hops(grid.Rank(), next); hops == 2 {
			count++
		}
	}
	return grid.AllreduceOne(count, mpi.Sum)
}

func TestReorderingGivesEachRealSiteASquare(t *testing.T) {
	mpitest.Run(t, 16, func(t testing.TB, world *mpi.Comm) error {
		for _, c := range []struct {
			create func([]int, []bool) (*mpi.Comm, error)
			want   int
		}{{world.CartCreate, 12}, {world.CartCreateReorder, 8}} {
			grid, err := c.create([]int{4, 4}, []bool{false, false})
			if err != nil {
				return err
			}
			if got, err := crossings(grid); err != nil || got != c.want {
				t.Errorf("%d edges join sites (%v), want %d", got, err, c.want)
			}
		}
		return nil
	}, mpitest.Sites(4))
}
