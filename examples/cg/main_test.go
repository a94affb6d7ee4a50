package main

import (
	"math"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func solveOn(t *testing.T, ranks int) (whole []float64) {
	mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
		u, _, err := solve(world, 31, 1e-10)
		if err != nil {
			return err
		}
		bands, err := world.GatherParts(u, 0)
		if world.Rank() == 0 {
			whole = bands.Data
		}
		return err
	}, mpitest.RanksPerProcess(2))
	return whole
}

func TestSameSolutionOnAnyNumberOfRanks(t *testing.T) {
	const truePeak = 0.0736714 // of the continuous problem
	alone := solveOn(t, 1)
	if peak := slices.Max(alone); math.Abs(peak-truePeak) > 1e-4 {
		t.Errorf("the peak is %v, want about %v", peak, truePeak)
	}
	for _, ranks := range []int{2, 5, 16} {
		if !slices.Equal(solveOn(t, ranks), alone) {
			t.Errorf("%d ranks find other bits than one", ranks)
		}
	}
}
