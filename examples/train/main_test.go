package main

import (
	"math"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// trainOn returns the loss at each step and the weights of each rank.
func trainOn(t *testing.T, ranks int) (losses []float32, weights [][]float32) {
	weights = make([][]float32, ranks)
	mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
		model := newModel(2, 12, 12, 1)
		err := train(world, model, 80, func(_ int, loss float32) {
			if world.Rank() == 0 {
				losses = append(losses, loss)
			}
		})
		for _, l := range model {
			weights[world.Rank()] = append(weights[world.Rank()], l.weights...)
		}
		return err
	}, mpitest.RanksPerProcess(2))
	return losses, weights
}

func TestRanksLearnWhatOneRankDoes(t *testing.T) {
	alone, _ := trainOn(t, 1)
	if first, last := alone[0], alone[len(alone)-1]; last > 0.75*first {
		t.Errorf("the loss went from %v only to %v", first, last)
	}
	losses, weights := trainOn(t, 5)
	for step, loss := range losses {
		if math.Abs(float64(loss/alone[step])-1) > 0.01 {
			t.Fatalf("step %d: the loss is %v on five ranks and %v on one", step, loss, alone[step])
		}
	}
	for rank := range weights {
		if !slices.Equal(weights[rank], weights[0]) {
			t.Errorf("rank %d's model has drifted from rank 0's", rank)
		}
	}
}
