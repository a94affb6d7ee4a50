package main

import (
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestEveryPixelOfEveryFrameIsCounted(t *testing.T) {
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		if world.Rank() == 0 {
			return draw(world)
		}
		sum, err := brightness(world)
		if want := columns * rows * frames * (frames - 1 + rows - 1) / 2; sum != want {
			t.Errorf("got %d, want %d", sum, want)
		}
		return err
	}, mpitest.Delays(1))
}
