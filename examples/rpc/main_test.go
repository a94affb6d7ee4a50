package main

import (
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestEachClientGetsItsOwnAnswers(t *testing.T) {
	mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
		return run(world, func(ch *channel.Channel) error {
			falling := make([]float64, 10_000*world.Rank())
			for i := range falling {
				falling[i] = float64(len(falling) - i)
			}
			if sorted, err := call(ch, "sort", falling); len(sorted) != len(falling) || !slices.IsSorted(sorted) || sorted[0] != 1 {
				t.Errorf("sort gave %d numbers, %v", len(sorted), err)
			}
			if _, err := call(ch, "fly", nil); err == nil {
				t.Error("an unknown procedure gave no error")
			}
			largest, err := call(ch, "largest", falling)
			if !slices.Equal(largest, falling[:1]) {
				t.Errorf("largest gave %v", largest)
			}
			return err
		})
	}, mpitest.Delays(1))
}
