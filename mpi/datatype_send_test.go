package mpi_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestFacesOfOneGridAreExchanged(t *testing.T) {
	sizes, strides := []int{90, 100, 3}, []int{300, 3, 1}
	for _, ranksPerProcess := range []int{1, 2} {
		mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
			peer := 1 - world.Rank()
			for axis := range sizes {
				grid, want := make([]float64, 27000), make([]float64, 27000)
				for i := range grid {
					grid[i], want[i] = float64(2*i+world.Rank()), float64(2*i+world.Rank())
					if i/strides[axis]%sizes[axis] == 0 {
						want[i] = float64(2*(i+strides[axis]) + peer)
					}
				}
				status, err := world.Sendrecv(grid, peer, 0, grid, peer, 0,
					mpi.Face[float64](sizes, axis, 1), mpi.Face[float64](sizes, axis, 0))
				if err != nil {
					return err
				}
				if !slices.Equal(grid, want) || status.Count != len(grid)/sizes[axis] {
					t.Errorf("axis %d: received %d elements; grid as wanted: %v", axis, status.Count, slices.Equal(grid, want))
				}
			}
			return nil
		}, mpitest.RanksPerProcess(ranksPerProcess))
	}
}

func TestReceivingIntoAnOverlappingDatatypeIsRefused(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		twice, got := mpi.Vector[int](2, 1, 0), make([]int, 2)
		if err := world.Bsend([]int{7}, 0, 0, twice); err != nil {
			return err
		}
		if _, err := world.Recv(got, 0, 0, twice); !errors.Is(err, mpi.ErrType) {
			t.Fatalf("Recv returned %v", err)
		}
		_, err := world.Recv(got, 0, 0)
		if !slices.Equal(got, []int{7, 7}) {
			t.Errorf("received %v", got)
		}
		return err
	})
}
