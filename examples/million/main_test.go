package main

import (
	"fmt"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestEveryStepIsRight(t *testing.T) {
	for _, ranks := range []int{1, 6, 1031} {
		mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
			for _, step := range steps {
				if err := step.run(world); err != nil {
					return fmt.Errorf("%s: %w", step.name, err)
				}
			}
			return nil
		}, mpitest.RanksPerProcess(600))
	}
}
